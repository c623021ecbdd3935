// Reads the caller's identity and roles from the claims of a verified token.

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

/**
 * An ID token tells a client who signed in, and must not grant access. It has the same issuer and signing keys as an
 * access token, and at Entra the same audience. No single claim tells the two apart at every provider, so the most
 * reliable checks come first.
 */
export function isIdToken(claims: Claims, headerType = ''): boolean {
  const has = (...names: string[]): boolean => names.some((name) => claims[name] !== undefined);
  // RFC 9068 puts the token's type in the header, Keycloak in `typ`, and Cognito in `token_use`.
  const kinds = textsOf([headerType, claims.typ, claims.token_use]);
  if (kinds.some((kind) => /^id(?:_token(?:\+jwt)?)?$/i.test(kind))) return true;
  if (kinds.some((kind) => /^(?:(?:application\/)?at\+jwt|bearer|access)$/i.test(kind))) return false;
  if (has('at_hash', 'c_hash')) return true;
  if (has('scope', 'scp')) return false;
  if (has('nonce')) return true;
  // An ID token's audience is its client. An access token names the client in another claim, or has a URI as audience.
  const audiences = textsOf(claims.aud);
  const namesClient =
    has('client_id', 'cid', 'appid', 'azpacr') || textsOf(claims.azp).some((id) => !audiences.includes(id));
  return !namesClient && !audiences.some((audience) => URL.canParse(audience));
}

export function principalOf(claims: Claims, { idClaim, rolesClaim, roles, scopes }: OidcSettings): Principal {
  const id = claimAt(claims, idClaim);
  if (typeof id !== 'string' || id === '')
    throw new ToolError('UNAUTHENTICATED', `This token has no ${quote(idClaim)} claim to identify the caller.`);

  // Entra and Okta name the claim `scp`, and Entra omits the application's URI in front of each scope.
  const granted = textsOf(claims.scope ?? claims.scp).flatMap((text) => text.split(' '));
  const missing = scopes.find(
    (scope) =>
      !REQUEST_ONLY.test(scope) && !granted.includes(scope) && !granted.includes(scope.replace(/^\w+:\/\/.*\//, '')),
  );
  if (missing) throw new MissingScope(missing);

  // Entra sets `_claim_names` when the user's groups don't fit in the token.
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

/** Tries `name` literally first, because a claim's name may contain dots. Otherwise `name` is a dotted path. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((value, key) => (value as Claims | undefined)?.[key], claims);
}

function textsOf(claim: unknown): string[] {
  return [claim].flat().filter((value) => typeof value === 'string');
}
