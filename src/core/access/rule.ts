import { ToolError } from '../errors.js';
import type { Grant } from './policy.js';
import { ownerOf, type Principal } from './principal.js';

export interface Guarded {
  readonly requiresAuth?: boolean;
  /** Set wherever there are roles. */
  readonly grant?: Grant | undefined;
  readonly entry?: { readonly viewers?: ReadonlySet<string> };
}

/** The one access rule. Every list, statistic, notification, download and call asks it. */
export function mayUse(principal: Principal, { requiresAuth, grant, entry }: Guarded): boolean {
  if (entry?.viewers && !entry.viewers.has(ownerOf(principal))) return false;
  const { via, roles } = principal;
  if (via === 'local') return true;
  if (via === 'anonymous') return !requiresAuth && !grant;
  if (!grant) return true;
  let isAllowed = false;
  for (const role of roles) {
    if (grant.denied.has(role)) return false;
    isAllowed ||= grant.allowed.has(role);
  }
  return isAllowed;
}

/** A forbidden item must look unknown to an authenticated caller. An anonymous caller is told to sign in instead. */
export function isHidden(principal: Principal, entry: Guarded): boolean {
  return (principal.via !== 'anonymous' || entry.entry?.viewers !== undefined) && !mayUse(principal, entry);
}

export function authorize(principal: Principal, entry: Guarded): void {
  if (!mayUse(principal, entry)) throw new ToolError('UNAUTHENTICATED', 'This needs a signed-in caller.');
}

/** Callers with the same audience key may use the same items, so they can share a cached list. */
export function audienceOf({ via, roles }: Principal): string {
  return via === 'anonymous' || via === 'local' ? via : JSON.stringify(roles.toSorted());
}
