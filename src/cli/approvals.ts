import { LOCAL } from '../core/access/principal.js';
import { stringifyJson } from '../core/json.js';
import { escapeMatches } from '../core/text.js';
import { Desk } from '../features/approvals/desk.js';
import { AuditLog } from '../features/audit/audit-log.js';
import { auditSettingsOf } from '../features/audit/plugin.js';
import { withStorage } from '../gateway/with-storage.js';
import { StoredCalls } from '../platform/calls/stored-calls.js';
import { createLogger } from '../platform/log.js';
import { print, printJson } from './process.js';
import { type CommonOptions, readConfig } from './project.js';

export async function list(options: CommonOptions): Promise<void> {
  const waiting = await withDesk(options, (desk) => desk.list(LOCAL));
  if (waiting.length === 0 && !options.json) console.error('No call waits for approval.');
  for (const call of waiting) {
    const fields = [call.id, call.createdAt, call.caller, call.tool, `for ${call.role}`, stringifyJson(call.arguments)];
    print(withEscapes(options.json ? stringifyJson(call) : fields.join('  ')));
  }
}

export async function decide(
  id: string,
  verdict: 'approve' | 'deny',
  options: CommonOptions & { reason?: string },
): Promise<void> {
  await withDesk(options, (desk) => desk.decide(LOCAL, id, verdict, options.reason));
  if (options.json) printJson({ success: true, data: { id, status: verdict === 'approve' ? 'approved' : 'denied' } });
  else print(verdict === 'approve' ? 'Approved. A running gateway now makes the call.' : 'Denied.');
}

/**
 * Escapes invisible characters, so that an approver sees them and they can't control the terminal. JSON keeps its
 * value.
 */
function withEscapes(text: string): string {
  return escapeMatches(text, /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu);
}

async function withDesk<T>(options: CommonOptions, work: (desk: Desk) => Promise<T>): Promise<T> {
  return withStorage(await readConfig(options), async ({ store }, { settings }, redactor) => {
    const audit = new AuditLog(store, redactor, createLogger(redactor), () =>
      auditSettingsOf(settings.audit, settings.auth),
    );
    return work(new Desk(new StoredCalls(store), (decided) => audit.decided(decided))).finally(() => audit.close());
  });
}
