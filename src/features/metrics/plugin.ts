import { ADMIN } from '../../core/access/policy.js';
import { LOCAL, type Principal } from '../../core/access/principal.js';
import { mayUse } from '../../core/access/rule.js';
import { defineFeature, type Feature, type Host } from '../../platform/plugin.js';
import { type CallLabels, CallMetrics } from './call-metrics.js';
import { family } from './exposition.js';

const HEADERS = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8', 'cache-control': 'no-store' };

export const metrics = defineFeature({ key: 'metrics', open: (_settings, host) => openMetrics(host) });

function openMetrics(host: Host): Feature {
  const { inventory } = host;
  const calls = new CallMetrics();
  const refusals = new Map<string, number>();

  const gatewayMetrics = (): string[] => {
    const refused = [...refusals].map(([outcome, value]) => ({ labels: { outcome }, value }));
    // Several gateways on one registry have the same counters, and a name may appear only once.
    const counters = inventory.features.toReversed().flatMap((feature) => feature.counters?.() ?? []);
    const byName = new Map(counters.map(({ name, help, value }) => [name, family(name, 'counter', help, value)]));
    return [
      family('toolyard_refused_requests_total', 'counter', 'Requests that were not let in.', refused),
      ...byName.values(),
      processMetrics(),
    ];
  };

  /** Totals across tools could reveal tools that the caller may not use, so they need `admin` or `metrics`. */
  const textFor = (principal: Principal): string => {
    const auth = host.auth();
    const hasRoles = typeof auth === 'object';
    const isScraper = hasRoles && principal.roles.some((role) => role === ADMIN || auth.roles[role]?.metrics);
    const [seesAll, viewer] = [isScraper || !hasRoles, isScraper ? LOCAL : principal];
    const isShown = ({ source, tool: name }: CallLabels): boolean => {
      if (!name) return seesAll;
      const merged = inventory.catalogue.tools.get(name);
      const tool = merged?.source === source ? merged : inventory.catalogue.alone(source).tools.get(name);
      return tool !== undefined && mayUse(viewer, tool);
    };
    const sources = inventory.merged
      .offersTo(viewer)
      .map(([source, { problem, starting }]) => ({ labels: { source }, value: problem || starting ? 0 : 1 }));
    return [
      calls.text(isShown),
      family('toolyard_source_up', 'gauge', '0 while a source is starting or known to be unavailable.', sources),
      ...(seesAll ? gatewayMetrics() : []),
    ].join('');
  };

  return {
    record: (record) => calls.record(record),
    refused: ({ code }) => void refusals.set(code, (refusals.get(code) ?? 0) + 1),
    routes: [
      {
        method: 'GET',
        path: '/metrics',
        handle({ response, principal }) {
          const text = textFor(principal);
          response.writeHead(200, HEADERS).end(text);
        },
      },
    ],
  };
}

function processMetrics(): string {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  return [
    family('process_cpu_seconds_total', 'counter', 'User and system CPU time.', (user + system) / 1e6),
    family('process_resident_memory_bytes', 'gauge', 'Resident memory.', rss),
    family('process_start_time_seconds', 'gauge', 'When the process started.', performance.timeOrigin / 1000),
    family('nodejs_heap_size_used_bytes', 'gauge', 'Heap in use.', heapUsed),
    family(
      'nodejs_eventloop_active_seconds_total',
      'counter',
      'Time that the event loop was busy.',
      performance.eventLoopUtilization().active / 1000,
    ),
  ].join('');
}
