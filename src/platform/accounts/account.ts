// The contract of a source where each caller uses their own account.
import { hash } from 'node:crypto';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { JsonObject } from '../../core/json.js';

/** The OAuth redirect path, relative to the gateway's URL. */
export const CALLBACK_PATH = '/account/callback';

/** The methods reject with messages that are safe to show to the caller. */
export interface Account {
  /** People sign in to an `oauth` account with `begin` and `finish`, and paste a `token` with `saveToken`. */
  readonly kind: 'oauth' | 'token';
  isConnected(principal: Principal): Promise<boolean>;
  /** `url` is the service's sign-in page. `pending` is a secret, to be kept for `finish`. */
  begin(principal: Principal, redirectUri: string, state: string): Promise<{ url: string; pending: JsonObject }>;
  /** The route must first check the callback's `state`, and ensure that it is used only once. */
  finish(principal: Principal, pending: JsonObject, callbackParams: URLSearchParams): Promise<void>;
  saveToken(principal: Principal, token: string): Promise<void>;
  /** Deletes the caller's tokens. Resolves with true if the service also revoked them. */
  disconnect(principal: Principal): Promise<boolean>;
}

/** One caller's sign-in, or the token that they pasted. */
export interface CallerLogin {
  /** Stays the same when the token is refreshed, and changes each time the caller connects. */
  readonly id: string;
  readonly token: { readonly value: string };
  readonly refreshToken?: string;
}

/** Supplies each caller's token to `PersonalCredentials`. */
export interface CallerLogins {
  /** Rejects with `NOT_CONNECTED` if the caller has no login. `refused` is a token that just got a 401. */
  require(principal: Principal, refused?: string): Promise<CallerLogin>;
}

/** Identifies a caller in a link. The digest is not a secret, and doesn't authenticate anyone. */
export function callerDigest(principal: Principal): string {
  return hash('sha256', ownerOf(principal), 'base64url').slice(0, 22);
}

/** The path of the page where this caller connects to a source, relative to the gateway's URL. */
export function connectPath(source: string, principal: Principal): string {
  return `/account?${new URLSearchParams({ connect: source, for: callerDigest(principal) })}`;
}
