import { ADMIN } from '../core/access/policy.js';
import { didYouMean, quote } from '../core/names.js';
import type { Settings } from '../gateway/settings.js';

/** Refuses a `--role` that the configuration doesn't have. */
export function checkRole(role: string, auth: Settings['auth']): void {
  const roles = [ADMIN, ...Object.keys(typeof auth === 'object' ? auth.roles : {})];
  if (roles.includes(role)) return;
  const advice =
    didYouMean(role, roles) ??
    `Choose from ${roles.join(', ')}, or add it to \`auth.roles\`. For one that only reads, write \`${role}: { readOnly: true }\`.`;
  throw new Error(`No role is named ${quote(role)}. ${advice}`);
}
