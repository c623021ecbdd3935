// What a verified token says about its holder.

import type { Principal } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { OidcSettings } from './settings.js';

type Claims = Readonly<Record<string, unknown>>;

/** Scopes that a client asks for, but that an access token need not list. */
const REQUEST_ONLY = /^(openid|profile|email|offline_access|.*\/\.default)$/;

export class MissingScope extends ToolError {
  constructor(scope: string) {
    super('REFUSED', `This token lacks the scope ${quote(scope)}. Sign in again, and ask for it.`);
  }
}

export function principalOf(claims: Claims, { idClaim, rolesClaim, roles, scopes }: OidcSettings): Principal {
  const id = claimAt(claims, idClaim);
  if (typeof id !== 'string' || id === '')
    throw new ToolError('UNAUTHENTICATED', `This token has no ${quote(idClaim)} claim to name its holder.`);

  // Entra and Okta call it `scp`, and Entra leaves out the application's URI in front of each scope.
  const granted = textsOf(claims.scope ?? claims.scp).flatMap((text) => text.split(' '));
  const missing = scopes.find(
    (scope) =>
      !REQUEST_ONLY.test(scope) && !granted.includes(scope) && !granted.includes(scope.replace(/^\w+:\/\/.*\//, '')),
  );
  if (missing) throw new MissingScope(missing);

  // Entra's way to say that the groups didn't fit.
  if (claimAt(claims, `_claim_names.${rolesClaim}`) !== undefined)
    throw new ToolError(
      'REFUSED',
      "You are in more groups than fit in a token. The gateway's administrator can map app roles instead.",
    );
  const held = textsOf(claimAt(claims, rolesClaim)).flatMap((group) =>
    Object.hasOwn(roles, group) ? (roles[group] ?? []) : [],
  );
  return Object.freeze({ id, via: 'oidc', roles: Object.freeze([...new Set(held)].sort()) });
}

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into it. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((value, key) => (value as Claims | undefined)?.[key], claims);
}

function textsOf(claim: unknown): string[] {
  return [claim].flat().filter((value) => typeof value === 'string');
}
