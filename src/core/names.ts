import { hash } from 'node:crypto';
import { distance } from 'fastest-levenshtein';

/** Model APIs allow 64 characters, and clients first add a prefix of their own. */
const MAX_LISTED_LENGTH = 48;
const FINGERPRINT_LENGTH = 6;
const MAX_COMPARED_LENGTH = 256;
const MAX_STEM_LENGTH = MAX_LISTED_LENGTH - FINGERPRINT_LENGTH - 1;
/** Matches a word and the punctuation before it. */
const WORD = /[^a-zA-Z\d]*(?:[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])\d*)/g;
const VERB =
  /^[^a-z]*(get|list|read|search|find|watch|create|add|post|put|set|update|patch|replace|delete|remove|cancel|start|stop|enable|disable)$/i;

/** The spelling of a name that every client accepts: `ai.chat` becomes `ai_chat`. */
export function portableName(name: string): string {
  const plain = replaceUnportable(name);
  return plain.length > MAX_LISTED_LENGTH ? fingerprinted(name) : plain;
}

/** Distinct portable spellings, which depend on the set of names but not on its order. */
export function portableNames(names: Iterable<string>, spell = portableName): Map<string, string> {
  const spellings = new Map<string, string>();
  const uses = new Map<string, number>();
  for (const name of names) {
    const spelling = spell(name);
    spellings.set(name, spelling);
    uses.set(spelling, (uses.get(spelling) ?? 0) + 1);
  }
  const clashing = [...spellings].filter(([name, spelling]) => spelling !== name && uses.get(spelling) !== 1);
  for (const name of clashing.map(([name]) => name).sort()) {
    let spelling = fingerprinted(name);
    for (let attempt = 1; uses.has(spelling); attempt++) spelling = fingerprinted(name, String(attempt));
    spellings.set(name, spelling);
    uses.set(spelling, 1);
  }
  return spellings;
}

/** Tests names against patterns in which `*` stands for any run of characters. */
export function wildcardMatcher(patterns: readonly string[]): (name: string) => boolean {
  const split = patterns.map((pattern) => pattern.split('*'));
  return (name) => split.some((parts) => holdsInOrder(name, parts));
}

/** Matches in one pass. A regular expression could backtrack for minutes on a long URI. */
function holdsInOrder(name: string, parts: readonly string[]): boolean {
  const [first = '', last = ''] = [parts[0], parts.at(-1)];
  if (parts.length === 1) return name === first;
  if (!name.startsWith(first) || !name.endsWith(last)) return false;
  let end = first.length;
  for (const part of parts.slice(1, -1)) {
    const start = name.indexOf(part, end);
    if (start === -1) return false;
    end = start + part.length;
  }
  return end <= name.length - last.length;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

type Likeness = (typed: string, candidate: string) => boolean;

/** The candidate that `typed` is most likely a typo for, if any is close. */
function nearest(typed: string, candidates: Iterable<string>, isLikely?: Likeness): string | undefined {
  if (typed.length > MAX_COMPARED_LENGTH) return undefined;
  const wanted = typed.toLowerCase();
  let best: string | undefined;
  let bestDistance = allowedSlips(typed) + 1;
  for (const candidate of candidates) {
    const gap = distance(wanted, candidate.toLowerCase());
    if (gap < bestDistance && (isLikely?.(typed, candidate) ?? true)) [best, bestDistance] = [candidate, gap];
  }
  return best;
}

function allowedSlips(typed: string): number {
  return Math.max(2, Math.floor(typed.length / 3));
}

/**
 * Whether two names differ by spelling rather than by meaning. Only the words that differ count, since a long shared
 * prefix would make `issueClose` a slip for `issueDelete`. They must start alike, which `get` and `set` don't.
 */
export function isMisspelling(typed: string, name: string): boolean {
  const wordsOf = (text: string): string[] =>
    (text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{P}\s]+/gu) ?? []).map((word) => word.toLowerCase());
  const [given, real] = [wordsOf(typed), wordsOf(name)];
  for (const end of [0, -1]) {
    while (given.length > 0 && given.at(end) === real.at(end)) for (const words of [given, real]) words.splice(end, 1);
  }
  const [slip, meant] = [given.join(''), real.join('')];
  return slip[0] === meant[0] && distance(slip, meant) <= allowedSlips(slip);
}

export function didYouMean(typed: string, candidates: Iterable<string>, isLikely?: Likeness): string | undefined {
  const match = nearest(typed, candidates, isLikely);
  return match && `Did you mean "${match}"?`;
}

/** A caller's text, quoted and cut short for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_COMPARED_LENGTH ? `${text.slice(0, MAX_COMPARED_LENGTH)}…` : text);
}

/** The portable spelling at its full length. */
export function replaceUnportable(name: string): string {
  return name.replace(/[^a-zA-Z0-9_-]/g, '_');
}

function fingerprinted(name: string, salt = ''): string {
  const stem = replaceUnportable(name.length > MAX_STEM_LENGTH ? abridged(name) : name).slice(0, MAX_STEM_LENGTH);
  return `${stem}_${hash('sha256', name + salt).slice(0, FINGERPRINT_LENGTH)}`;
}

/** Leaves out words from the middle. The source, the verb and the last words say most about what a tool does. */
function abridged(name: string): string {
  const source = /^.*?__/.exec(name)?.[0] ?? '';
  const words = name.slice(source.length).match(WORD) ?? [];
  // In `users.messages.ListAttachments`, the action follows the last dot.
  const action = Math.max(
    words.findLastIndex((word) => word.startsWith('.')),
    0,
  );
  const verb = Math.max(
    words.findIndex((word, at) => at >= action && VERB.test(word)),
    action,
  );
  const spell = (kept: ReadonlySet<number>): string =>
    [...kept]
      .sort((a, b) => a - b)
      .reduce((text, at, index) => {
        const word = words[at] ?? '';
        return text + (kept.has(at - 1) ? word : word.replace(/^[^a-z\d]*/i, index === 0 ? '' : '_'));
      }, source);

  const last = words.length - 1;
  const kept = new Set([verb, last, ...(VERB.test(words[0] ?? '') ? [0] : [])]);
  for (const at of [last - 1, last - 2, 0, ...[...words.keys()].reverse()]) {
    if (at >= 0 && spell(new Set(kept).add(at)).length > MAX_STEM_LENGTH) break;
    if (at >= 0) kept.add(at);
  }
  return words.length > 0 ? spell(kept) : name;
}
