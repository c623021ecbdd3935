// Validates the input for a stored key. The command line and the console share these checks.
import { didYouMean, quote } from '../../core/names.js';
import { duration } from '../config/fields.js';
import { type AuthSettings, roleNamesOf } from './settings.js';

/** The operator's input is invalid, as opposed to a failure of the store. */
export class AuthInputError extends Error {}

/** Refuses a role that the configuration doesn't have. */
export function checkRole(role: string, auth: AuthSettings | undefined): void {
  const roles = roleNamesOf(auth);
  if (roles.includes(role)) return;
  const advice =
    didYouMean(role, roles) ??
    `Choose from ${roles.join(', ')}, or add it to \`auth.roles\`. For one that only reads, write \`${role}: { readOnly: true }\`.`;
  throw new AuthInputError(`No role is named ${quote(role)}. ${advice}`);
}

/** Validates the roles for the stored key `name`, and returns them without duplicates. */
export function checkedRoles(name: string, roles: readonly string[], auth: AuthSettings | undefined): string[] {
  if (typeof auth !== 'object')
    throw new AuthInputError('This gateway asks for no key. Add `auth: {}` to its configuration.');
  if (Object.hasOwn(auth.keys, name))
    throw new AuthInputError(`${quote(name)} has a key in \`auth.keys\`. Change it there, or choose another name.`);
  if (roles.length === 0) throw new AuthInputError('A key needs at least one role.');
  for (const role of roles) checkRole(role, auth);
  return [...new Set(roles)];
}

/** Returns milliseconds, or undefined for `never`. `field` names the flag or form field in the error message. */
export function lifetimeOf(expires: string, field: string): number | undefined {
  const lifetimeMs = duration.safeParse(expires).data;
  if (!lifetimeMs && expires !== 'never')
    throw new AuthInputError(`${field} takes a duration, such as 12h or 90d, or \`never\`.`);
  return lifetimeMs;
}
