import { didYouMean, quote } from '../core/names.js';
import type { Settings } from '../gateway/settings.js';
import { roleNamesOf } from '../platform/auth/settings.js';

/** Refuses a `--role` that the configuration doesn't have. */
export function checkRole(role: string, auth: Settings['auth']): void {
  const roles = roleNamesOf(auth);
  if (roles.includes(role)) return;
  const advice =
    didYouMean(role, roles) ??
    `Choose from ${roles.join(', ')}, or add it to \`auth.roles\`. For one that only reads, write \`${role}: { readOnly: true }\`.`;
  throw new Error(`No role is named ${quote(role)}. ${advice}`);
}
