import { distance } from 'fastest-levenshtein';
import { synonymsOf } from './synonyms.js';
import { termOf } from './terms.js';

const SHORTEST = 4;
/** The weights of a typo and of a partial match, relative to an exact match. */
const TYPO = 0.5;
const PART = 0.5;

/** The words in a catalogue. It finds the synonyms, typos and partial matches of a query word. */
export class Vocabulary {
  readonly #terms = new Map<string, string>();
  readonly #known = new Set<string>();
  readonly #wordsByTrigram = new Map<string, string[]>();

  /** Adds a word and returns its stem. */
  add(word: string): string {
    let term = this.#terms.get(word);
    if (term !== undefined) return term;
    term = termOf(word);
    this.#terms.set(word, term);
    this.#known.add(term);
    if (word.length < SHORTEST) return term;
    for (const trigram of trigramsOf(word)) {
      const words = this.#wordsByTrigram.get(trigram);
      if (words) words.push(word);
      else this.#wordsByTrigram.set(trigram, [word]);
    }
    return term;
  }

  /** The terms that `word` may mean, each with a weight up to 1. */
  meaningsOf(word: string): Map<string, number> {
    const own = termOf(word);
    const meanings = new Map([[own, 1]]);
    const synonyms = synonymsOf(own);
    for (const [term, weight] of synonyms) meanings.set(term, weight);
    if (word.length < SHORTEST) return meanings;
    const mayBeTypo = !this.#known.has(own) && synonyms.size === 0 && !/\d/.test(word);
    for (const other of this.#resembling(word)) {
      const term = this.#terms.get(other) ?? other;
      const weight = mayBeTypo && isTypo(word, other) ? TYPO : PART * overlap(own, term);
      if (weight > (meanings.get(term) ?? 0)) meanings.set(term, weight);
    }
    return meanings;
  }

  #resembling(word: string): string[] {
    const shared = new Map<string, number>();
    for (const trigram of trigramsOf(word)) {
      for (const other of this.#wordsByTrigram.get(trigram) ?? []) shared.set(other, (shared.get(other) ?? 0) + 1);
    }
    // In a short word, a single typo can change all trigrams but one.
    const needed = word.length > 5 ? 2 : 1;
    const words: string[] = [];
    for (const [other, count] of shared) if (count >= needed) words.push(other);
    return words;
  }
}

function trigramsOf(word: string): Set<string> {
  const padded = `  ${word} `;
  return new Set(Array.from({ length: word.length + 1 }, (_, start) => padded.slice(start, start + 3)));
}

/** One wrong, missing, extra or swapped letter, or two in a long word. */
function isTypo(typed: string, word: string): boolean {
  if (Math.abs(typed.length - word.length) > 2) return false;
  const edits = distance(typed, word);
  if (edits !== 2) return edits < 2;
  const at = [...typed].findIndex((letter, index) => letter !== word[index]);
  return typed.length >= 9 || `${typed.slice(0, at)}${typed[at + 1]}${typed[at]}${typed.slice(at + 2)}` === word;
}

/** How much two words overlap, from 0 to 1, as in "repo" and "repository" or "sheet" and "spreadsheet". */
function overlap(one: string, other: string): number {
  const [short, long] = one.length < other.length ? [one, other] : [other, one];
  if (short.length < SHORTEST) return 0;
  if (long.startsWith(short) || (short.length > SHORTEST && long.includes(short))) return 1;
  let common = 0;
  while (common < short.length && short[common] === long[common]) common++;
  return common > SHORTEST ? common / long.length : 0;
}
