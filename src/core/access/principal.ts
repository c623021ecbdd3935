/** Who is calling. */
export interface Principal {
  readonly id: string;
  /**
   * How the caller is known: not at all, as code or a command in this process,
   * by an API key, by an OpenID provider's token, or as the user of the application that hosts the routes.
   */
  readonly via: 'anonymous' | 'local' | 'key' | 'oidc' | 'app';
  readonly roles: readonly string[];
}

export const ANONYMOUS: Principal = Object.freeze({ id: 'anonymous', via: 'anonymous', roles: [] });
export const LOCAL: Principal = Object.freeze({ id: 'local', via: 'local', roles: [] });

/** Checks a principal that a program wrote. Callers without an ID would share their results, tasks and accounts. */
export function isPrincipal(given: Partial<Principal> | undefined): given is Principal {
  return Boolean(given?.via && given.id) && typeof given?.id === 'string' && Array.isArray(given.roles);
}

/** Prefixes the ID of a stored key, so that it never equals the ID of a configured key. */
export const STORED_ID_PREFIX = 'stored:';

/** The name that a key was given, from the id of its holder. */
export function keyNameOf(id: string): string {
  return id.startsWith(STORED_ID_PREFIX) ? id.slice(STORED_ID_PREFIX.length) : id;
}

/** One call looks up its owner in several maps. Reusing the string saves hashing it again, about 0.1 µs per lookup. */
let last = { principal: ANONYMOUS, owner: 'anonymous:anonymous' };

/**
 * The key for a caller's sessions and counters. It includes `via`, because an API key and a user may have the same ID.
 */
export function ownerOf(principal: Principal): string {
  if (principal.id !== last.principal.id || principal.via !== last.principal.via) {
    last = { principal: { ...principal }, owner: `${principal.via}:${principal.id}` };
  }
  return last.owner;
}

/**
 * The principal that the gateway uses to list and check a source, so that no caller's credentials affect what others
 * see.
 */
export const CATALOGUE: Principal = Object.freeze({ id: 'catalogue', via: 'local', roles: [] });

/** A dot is safe only between two other characters that are not dots. */
const UNSAFE = /[^\w@.-]|^\.|\.$|\.(?=\.)/gu;

/**
 * The value of `caller.id`, escaped so that it is safe as a path segment, in a header and in a variable.
 * An API key gives its name. Any other caller gets the prefix `via:`, which no escaped name can contain.
 */
export function callerId({ via, id }: Principal): string {
  const escaped = (via === 'key' ? keyNameOf(id) : id).replace(UNSAFE, percentEncode);
  return via === 'key' && escaped ? escaped : `${via}:${escaped}`;
}

function percentEncode(character: string): string {
  // UTF-8 would encode every lone surrogate as the same replacement character, so two IDs could collide.
  if (/\p{Surrogate}/u.test(character)) return `%u${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
}
