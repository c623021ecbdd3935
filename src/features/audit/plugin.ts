import { z } from 'zod';
import type { AuthSettings } from '../../platform/auth/settings.js';
import { duration, section } from '../../platform/config/fields.js';
import { defineFeature } from '../../platform/plugin.js';
import { AuditLog } from './audit-log.js';

const options = section({
  keep: duration
    .refine((ms) => ms > 0, 'Must be longer than 0. To record nothing, write `audit: false`.')
    .prefault('30d')
    .describe('How long an entry is kept.'),
  arguments: z.boolean().default(false).describe("Also records each call's arguments, redacted."),
});

export type AuditSettings = z.output<typeof options>;

const DEFAULTS: AuditSettings = options.parse({});

export const audit = defineFeature({
  key: 'audit',
  schema: z
    .union([z.literal(false), options], { error: 'Must be false, or a group with `keep` or `arguments`.' })
    .optional()
    .describe('Records each call and refusal in the store. On by default when callers sign in.'),
  open(first, host) {
    let settings = first;
    const log = new AuditLog(host.store, host.redactor, host.log, () => auditSettingsOf(settings, host.auth()));
    return Object.assign(log, {
      accepts: () => true,
      reconfigure(next: typeof first) {
        settings = next;
      },
    });
  },
});

/** Returns undefined if the audit log is turned off. */
export function auditSettingsOf(
  given: AuditSettings | false | undefined,
  auth: AuthSettings | undefined,
): AuditSettings | undefined {
  return (given ?? (typeof auth === 'object' && DEFAULTS)) || undefined;
}
