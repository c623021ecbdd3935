import { importanceOf } from '../ranking/terms.js';
import type { WordIndex } from '../ranking/word-index.js';
import type { Link } from './repository.js';

/** The weight at which a link has half of its maximum effect. */
const SATURATION = 1;
/** The most that learned words can add, as a multiple of the top score's lead over the baseline. */
const WORDS_WORTH = 3;
/** The number of rare words that a query must match to get the full `WORDS_WORTH`. */
const STRONG_MATCH = 1.5;
/** The bonus for repeating an exact phrase, as a multiple of the top score. The phrase's linked tools share it. */
const PHRASE_WORTH = 2;
/** The score at this rank is the baseline. */
const BASELINE_RANK = 15;

/** A query's whole phrase followed by its words, and the tools that each has led to. */
export interface Recalled {
  readonly words: readonly string[];
  readonly links: readonly Link[];
}

/** Adds the bonuses from past searches to `scores`. Bonuses are relative to the scores, so any scale works. */
export function addGains(scores: Float32Array, index: WordIndex, { words, links }: Recalled): void {
  if (links.length === 0) return;
  const { tools } = index;
  const linked = new Set(links.map(({ tool }) => tool));
  const positions = new Map<string, number>();
  for (const [position, { name }] of tools.entries()) if (linked.has(name)) positions.set(name, position);
  const linksOf = (term: number): { position: number; weight: number }[] =>
    links
      .filter((link) => link.term === term && positions.has(link.tool))
      .map(({ tool, weight }) => ({ position: positions.get(tool) as number, weight }));

  const gains = new Map<number, number>();
  for (const [term, word] of words.entries()) {
    const own = term > 0 ? linksOf(term) : [];
    if (own.length === 0) continue;
    // A word counts for less when many tools contain it or are linked to it.
    const holders = own.length + index.score(word).reduce((count, score) => count + Number(score > 0), 0);
    const worth = importanceOf(word) * Math.log(1 + tools.length / holders);
    for (const { position, weight } of own)
      gains.set(position, (gains.get(position) ?? 0) + (worth * weight) / (weight + SATURATION));
  }

  const sorted = scores.toSorted();
  const highest = sorted.at(-1) || 1;
  const lead = highest - (sorted.at(-BASELINE_RANK) ?? 0) || highest;
  const full = [...gains.values()].reduce((a, b) => Math.max(a, b), STRONG_MATCH * Math.log(1 + tools.length));
  // Squaring stops a single shared word from ranking a popular tool above the right tool.
  for (const [position, gain] of gains) (scores[position] as number) += lead * WORDS_WORTH * (gain / full) ** 2;
  const exact = linksOf(0);
  const total = exact.reduce((sum, { weight }) => sum + weight, 1);
  for (const { position, weight } of exact) (scores[position] as number) += (highest * PHRASE_WORTH * weight) / total;
}
