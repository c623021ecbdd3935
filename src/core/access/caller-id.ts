import type { Principal } from './principal.js';

/** Whom the gateway lists and checks a source as, so that no caller's credentials shape what others see. */
export const CATALOGUE: Principal = Object.freeze({ id: 'catalogue', via: 'local', roles: [] });

/** A dot is safe only between two other characters that are not dots. */
const UNSAFE = /[^\w@.-]|^\.|\.$|\.(?=\.)/gu;

/**
 * What `caller.id` stands for: one segment of a path, and one word of a header or a variable.
 * A key goes by its name. Anyone else has their `via` and a colon in front, which no escaped name holds.
 */
export function callerId({ via, id }: Principal): string {
  const escaped = id.replace(UNSAFE, percentEncode);
  return via === 'key' && escaped ? escaped : `${via}:${escaped}`;
}

function percentEncode(character: string): string {
  // UTF-8 has one replacement character for all halves of a surrogate pair.
  if (/\p{Surrogate}/u.test(character)) return `%u${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
}
