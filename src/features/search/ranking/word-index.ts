import type { Tool } from '../../../core/catalogue/tool.js';
import { FIELDS } from './fields.js';
import { mapInSlices } from './slices.js';
import { importanceOf, wordsOf } from './terms.js';
import { Vocabulary } from './vocabulary.js';

/** BM25's k1 and b. */
const SATURATION = 2;
const LENGTH_PENALTY = 0.4;

/** The tools that have a term, by position, and how strongly each has it. */
interface Postings {
  readonly positions: number[];
  readonly strengths: number[];
}

/** BM25F over the fields of tools. All that doesn't depend on the query is worked out beforehand. */
export class WordIndex {
  readonly #vocabulary = new Vocabulary();
  readonly #postings = new Map<string, Postings>();

  private constructor(readonly tools: readonly Tool[]) {}

  static async of(tools: readonly Tool[]): Promise<WordIndex> {
    const index = new WordIndex(tools);
    const fields: { weight: number; terms: string[][]; usualLength: number }[] = [];
    for (const { weight, textOf } of FIELDS) {
      const terms = await mapInSlices(tools, (tool) =>
        wordsOf(textOf(tool)).map((word) => index.#vocabulary.add(word)),
      );
      const filled = terms.filter(({ length }) => length > 0);
      fields.push({ weight, terms, usualLength: filled.reduce((sum, { length }) => sum + length, 0) / filled.length });
    }
    await mapInSlices(tools, (_tool, position) => {
      const counts = new Map<string, number>();
      for (const { weight, terms, usualLength } of fields) {
        const own = terms[position] ?? [];
        const worth = weight / (1 - LENGTH_PENALTY + (LENGTH_PENALTY * own.length) / usualLength);
        for (const term of own) counts.set(term, (counts.get(term) ?? 0) + worth);
      }
      for (const [term, count] of counts) index.#post(term, position, count / (count + SATURATION));
    });
    return index;
  }

  /** Each tool's score, by position. It is 0 where no word matches. */
  score(query: string): Float32Array {
    const size = this.tools.length;
    const scores = new Float32Array(size);
    const best = new Float32Array(size);
    for (const word of new Set(wordsOf(query))) {
      best.fill(0);
      let ownRarity: number | undefined;
      for (const [term, weight] of this.#vocabulary.meaningsOf(word)) {
        const { positions = [], strengths = [] } = this.#postings.get(term) ?? {};
        const rarity = Math.log(1 + (size - positions.length + 0.5) / (positions.length + 0.5));
        // The word itself comes first. A rare look-alike must not count for more than it.
        ownRarity ??= rarity;
        const worth = importanceOf(word) * weight * Math.min(rarity, ownRarity);
        for (let index = 0; index < positions.length; index++) {
          const position = positions[index] as number;
          const gain = worth * (strengths[index] as number) - (best[position] as number);
          if (gain <= 0) continue;
          (best[position] as number) += gain;
          (scores[position] as number) += gain;
        }
      }
    }
    return scores;
  }

  #post(term: string, position: number, strength: number): void {
    const postings = this.#postings.get(term) ?? { positions: [], strengths: [] };
    postings.positions.push(position);
    postings.strengths.push(strength);
    this.#postings.set(term, postings);
  }
}
