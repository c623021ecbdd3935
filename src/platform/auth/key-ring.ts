import { hash, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/access/principal.js';

/** An API key, as the gateway remembers it. */
export interface Key {
  readonly digest: string;
  readonly principal: Principal;
  readonly expiresAt: number;
}

/** Keys are looked up by digest, so the time that a lookup takes reveals nothing about a key. */
export function digestOf(key: string): string {
  return hash('sha256', key, 'base64');
}

export function keyHolder(id: string, roles: readonly string[]): Principal {
  return Object.freeze({ id, via: 'key', roles: Object.freeze([...roles]) });
}

export class KeyRing {
  readonly byDigest: ReadonlyMap<string, Key>;
  readonly byHolder: ReadonlyMap<string, Key>;

  /** A key that is unchanged since `last` keeps its principal object, so caches keyed by that object stay valid. */
  constructor(keys: readonly Key[], last?: KeyRing) {
    const kept = keys.map((key) => {
      const known = last?.byDigest.get(key.digest);
      return known && isDeepStrictEqual(known.principal, key.principal) ? known : key;
    });
    this.byDigest = new Map(kept.map((key) => [key.digest, key]));
    this.byHolder = new Map(kept.map((key) => [key.principal.id, key]));
  }
}

export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}
