import { ADMIN } from '../core/access/policy.js';
import { LOCAL, type Principal } from '../core/access/principal.js';
import { mayUse } from '../core/access/rule.js';
import type { Inventory, Offer } from '../core/catalogue/inventory.js';
import type { Feature } from '../core/ports/feature.js';
import type { Logger } from '../core/ports/logger.js';
import { AuditLog } from '../features/audit/audit-log.js';
import { type AuditSettings, DEFAULT_AUDIT_SETTINGS } from '../features/audit/settings.js';
import { type CallLabels, CallMetrics } from '../features/metrics/call-metrics.js';
import { family } from '../features/metrics/exposition.js';
import { processMetrics } from '../features/metrics/process.js';
import { tracingFeature } from '../features/tracing/tracing.js';
import type { Refusal } from '../platform/http/router.js';
import type { Store } from '../platform/store/store.js';
import { RecentCalls } from '../surfaces/admin/recent-calls.js';
import { SourceLog } from '../surfaces/admin/source-log.js';
import type { Settings } from './settings.js';

export function auditSettingsOf({ audit, auth }: Settings): AuditSettings | undefined {
  return (audit ?? (typeof auth === 'object' && DEFAULT_AUDIT_SETTINGS)) || undefined;
}

/** The audit log, the metrics, the spans and what the console shows. They outlive reloads. */
export class Monitoring {
  readonly recent: RecentCalls;
  readonly #logs = new Map<string, SourceLog>();
  readonly #calls = new CallMetrics();
  readonly #tracing = tracingFeature();
  readonly #refusals = new Map<string, number>();
  #audit: AuditLog | undefined;

  constructor(
    private readonly inventory: Inventory,
    private readonly log: Logger,
    private readonly settings: () => Settings,
  ) {
    this.recent = new RecentCalls(inventory.redactor);
  }

  logOf(source: string): SourceLog {
    const log = this.#logs.get(source) ?? new SourceLog(this.log, this.inventory.redactor);
    this.#logs.set(source, log);
    return log;
  }

  follow(offers: ReadonlyMap<string, Offer>): void {
    for (const [source, { problem, starting }] of offers) {
      if (problem || !starting) this.logOf(source).follow(source, problem);
    }
  }

  /** They go first, so that a span covers the other features' steps. */
  featuresFor(settings: Settings, store: Store): Feature[] {
    if (auditSettingsOf(settings)) {
      this.#audit ??= new AuditLog(store, this.inventory.redactor, this.log, () => auditSettingsOf(this.settings()));
    }
    return [this.#tracing, this.#calls, this.recent, ...(this.#audit ? [this.#audit] : [])];
  }

  refused(refusal: Refusal): void {
    this.#refusals.set(refusal.code, (this.#refusals.get(refusal.code) ?? 0) + 1);
    this.#audit?.refused(refusal);
  }

  get isDegraded(): boolean {
    return this.inventory.offersTo(LOCAL).some(([, { problem }]) => problem !== undefined);
  }

  /** Figures that span tools could tell of ones that the caller may not use, so they need `admin` or `metrics`. */
  metricsFor(principal: Principal): string {
    const { inventory } = this;
    const { auth } = this.settings();
    const hasRoles = typeof auth === 'object';
    const isScraper = hasRoles && principal.roles.some((role) => role === ADMIN || auth.roles[role]?.metrics);
    const [seesAll, viewer] = [isScraper || !hasRoles, isScraper ? LOCAL : principal];
    const isShown = ({ source, tool: name }: CallLabels): boolean => {
      if (!name) return seesAll;
      const merged = inventory.catalogue.tools.get(name);
      const tool = merged?.source === source ? merged : inventory.catalogueFor(source).tools.get(name);
      return tool !== undefined && mayUse(viewer, tool);
    };
    const sources = inventory
      .offersTo(viewer)
      .map(([source, { problem, starting }]) => ({ labels: { source }, value: problem || starting ? 0 : 1 }));
    return [
      this.#calls.text(isShown),
      family('toolyard_source_up', 'gauge', '0 while a source is starting or known to be unavailable.', sources),
      seesAll ? this.#gatewayMetrics() + processMetrics() : '',
    ].join('');
  }

  async close(): Promise<void> {
    await this.#audit?.close();
  }

  #gatewayMetrics(): string {
    const refusals = [...this.#refusals].map(([outcome, value]) => ({ labels: { outcome }, value }));
    const { written = 0, dropped = 0 } = this.#audit?.queue ?? {};
    return [
      family('toolyard_refused_requests_total', 'counter', 'Requests that were not let in.', refusals),
      family('toolyard_audit_written_total', 'counter', 'Audit entries stored.', written),
      family('toolyard_audit_dropped_total', 'counter', 'Audit entries lost to a full queue.', dropped),
    ].join('');
  }
}
