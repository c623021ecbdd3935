import { hash } from 'node:crypto';
import type { Principal } from '../../core/access/principal.js';

/** An API key, as the gateway remembers it. */
export interface Key {
  readonly digest: string;
  readonly principal: Principal;
  readonly expiresAt: number;
}

/** Keys are looked up by digest, so the time that a lookup takes says nothing about them. */
export function digestOf(key: string): string {
  return hash('sha256', key, 'base64');
}

export function keyHolder(id: string, role: string | undefined | null): Principal {
  return Object.freeze({ id, via: 'key', roles: Object.freeze(role ? [role] : []) });
}

export class KeyRing {
  readonly byDigest: ReadonlyMap<string, Key>;
  readonly byHolder: ReadonlyMap<string, Key>;

  /** A key that is unchanged since `last` keeps its principal, and so whatever is cached for it. */
  constructor(keys: readonly Key[], last?: KeyRing) {
    const kept = keys.map((key) => {
      const known = last?.byDigest.get(key.digest);
      return known?.principal.id === key.principal.id && known.principal.roles[0] === key.principal.roles[0]
        ? known
        : key;
    });
    this.byDigest = new Map(kept.map((key) => [key.digest, key]));
    this.byHolder = new Map(kept.map((key) => [key.principal.id, key]));
  }
}
