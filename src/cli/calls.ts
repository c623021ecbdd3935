import { once } from 'node:events';
import { stringifyJson } from '../core/json.js';
import { escapeHidden } from '../core/text.js';
import type { AuditEntry } from '../features/audit/entry.js';
import { auditSettingsOf } from '../features/audit/plugin.js';
import { AuditQuery } from '../features/audit/query.js';
import { AuditRepository } from '../features/audit/repository.js';
import { AuditSpans } from '../features/audit/spans.js';
import { withStorage } from '../gateway/with-storage.js';
import { GROUPINGS, type Grouping, type Usage } from '../platform/call-log.js';
import { duration } from '../platform/config/fields.js';
import { output, print, stopSignal } from './process.js';
import { type CommonOptions, readConfig } from './project.js';

interface Options extends CommonOptions {
  caller?: string;
  name?: string;
  source?: string;
  outcome?: string;
  failed?: boolean;
  since?: string;
  limit: number;
  follow?: boolean;
  by?: string;
}

export async function calls(options: Options): Promise<void> {
  const since = options.since === undefined ? 0 : timeOf(options.since);
  const { caller, name, source, outcome, failed } = options;
  const by = GROUPINGS.find((grouping) => grouping === options.by);
  if (options.by !== undefined && !by) throw new Error('--by takes caller, tool or source.');
  if (by && options.follow) throw new Error('--by sums up the calls so far, so it does not go with --follow.');
  const filter = { caller, name, source, outcome, failed, since };
  const follow = options.follow ? stopSignal() : undefined;
  await withStorage(await readConfig(options), async ({ store }, { settings }) => {
    if (!auditSettingsOf(settings.audit, settings.auth))
      console.error('New calls are not recorded. Set `auth`, or `audit: {}`.');
    const query = new AuditQuery(new AuditRepository(store), new AuditSpans(store));
    if (by) return printUsage((await query.usage(filter, by)).usage, by, options);
    for await (const entry of query.tail(filter, options.limit, follow)) {
      const at = new Date(entry.at).toISOString();
      print(options.json ? stringifyJson({ ...entry, at }) : lineOf(at, entry));
      // Stop if a reader such as `head` closes the pipe.
      if (output.writableNeedDrain) await once(output, 'drain').catch(() => {});
      if (output.destroyed) break;
    }
  });
}

function timeOf(text: string): number {
  const ago = duration.safeParse(text);
  const time = ago.success ? Date.now() - ago.data : /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) throw new Error('--since takes a duration such as 15m, or a time such as 2026-05-01T09:00Z.');
  return time;
}

function printUsage(usage: Usage[], by: Grouping, { json, limit }: Options): void {
  const columns = (numbers: (string | number)[], key: string): string =>
    [...numbers.map((number) => String(number).padStart(8)), key].join('  ');
  if (!json) print(columns(['calls', 'failed', 'mean ms'], by));
  for (const { key, calls, failed, totalMs } of usage.slice(0, limit)) {
    const meanMs = totalMs / calls;
    if (json) print(stringifyJson({ [by]: key || null, calls, failed, meanMs }));
    else print(columns([calls, failed, meanMs.toFixed(1)], escapeHidden(key || '-')));
  }
  if (usage.length > limit) console.error(`These are the ${limit} most used of ${usage.length}. --limit shows more.`);
}

function lineOf(
  at: string,
  { caller = '-', name, outcome, duration, count, address, arguments: input }: AuditEntry,
): string {
  const took = duration === undefined ? undefined : `${duration.toFixed(1)} ms`;
  const fields = [at, caller, count ? `${count} ${name}` : name, outcome, took, address, input];
  return escapeHidden(fields.filter(Boolean).join('  '));
}
