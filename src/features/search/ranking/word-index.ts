import type { Tool } from '../../../core/catalogue/tool.js';
import { FIELDS, ownNameOf, summaryOf } from './fields.js';
import { type Action, actionOf, fitFor, isGeneralVerb } from './intent.js';
import { mapInSlices } from './slices.js';
import { SELF_TERMS, spelledOut } from './synonyms.js';
import { allWordsOf, importanceOf, isTelling, termOf, wordsOf } from './terms.js';
import { Vocabulary } from './vocabulary.js';

/** BM25's k1. */
const SATURATION = 2;
/** The boost for a tool when the query covers its whole subject (see `#subjectOf`). */
const COVERAGE_BOOST = 1.5;
/** In "Add a reaction to a comment", the words after "to" describe the tool less than the words before it. */
const PREPOSITION = /^(?:for|to|of|in|on|from|with|by|at)$/;
const AFTER_PREPOSITION = 0.5;
/** A generic verb has a low weight as a keyword, because it already counts through the action. */
const VERB = 0.4;
const DEPRECATED = 0.7;
/** The weight of "my", relative to other words. */
const SELF = 0.4;

/** The tools that have a term, by position. */
interface Postings {
  readonly positions: number[];
  /** The term's saturated frequency in each tool. */
  readonly strengths: number[];
  /** The term's share of each tool's subject. */
  readonly shares: number[];
}

/**
 * BM25F over the tools' fields. A score is raised if the query covers most of the tool's subject, and lowered if
 * the tool's action differs from the query's. Everything that does not depend on the query is precomputed.
 */
export class WordIndex {
  readonly #vocabulary = new Vocabulary();
  readonly #postings = new Map<string, Postings>();
  readonly #traits: { action: Action; standing: number }[] = [];

  private constructor(readonly tools: readonly Tool[]) {}

  static async of(tools: readonly Tool[]): Promise<WordIndex> {
    const index = new WordIndex(tools);
    const fields: { weight: number; lengthPenalty: number; terms: string[][]; usualLength: number }[] = [];
    for (const field of FIELDS) {
      const terms = await mapInSlices(tools, (tool) =>
        wordsOf(field.textOf(tool)).map((word) => index.#vocabulary.add(word)),
      );
      const filled = terms.filter(({ length }) => length > 0);
      fields.push({
        ...field,
        terms,
        usualLength: filled.reduce((sum, { length }) => sum + length, 0) / filled.length,
      });
    }
    await mapInSlices(tools, (tool, position) => {
      const counts = new Map<string, number>();
      for (const { weight, lengthPenalty, terms, usualLength } of fields) {
        const own = terms[position] ?? [];
        const worth = weight / (1 - lengthPenalty + (lengthPenalty * own.length) / usualLength);
        for (const term of own) counts.set(term, (counts.get(term) ?? 0) + worth);
      }
      const subject = index.#subjectOf(tool);
      for (const [term, count] of counts)
        index.#post(term, position, count / (count + SATURATION), subject.get(term) ?? 0);
      index.#traits.push({ action: actionOf(tool), standing: tool.entry.deprecated ? DEPRECATED : 1 });
    });
    return index;
  }

  /** Each tool's score, by position. It is 0 where no word matches. */
  score(query: string): Float32Array {
    const words = allWordsOf(spelledOut(query));
    const scores = new Float32Array(this.tools.length);
    const asked = new Map<string, number>();
    const add = (meanings: ReadonlyMap<string, number>, importance: number): void => {
      this.#addBest(scores, meanings, importance);
      for (const [term, weight] of meanings) asked.set(term, Math.max(weight, asked.get(term) ?? 0));
    };
    for (const word of new Set(words.filter(isTelling))) {
      add(this.#vocabulary.meaningsOf(word), Math.min(importanceOf(word), isGeneralVerb(termOf(word)) ? VERB : 1));
    }
    if (words.includes('my') || words.includes('mine')) add(new Map(SELF_TERMS.map((term) => [term, 1])), SELF);

    const named = this.#namedShares(asked);
    const fit = fitFor(words);
    this.#traits.forEach(({ action, standing }, position) => {
      (scores[position] as number) *= standing * fit[action] * (1 + COVERAGE_BOOST * (named[position] as number) ** 2);
    });
    return scores;
  }

  /** Adds one query word to each tool's score, using whichever of the word's meanings scores best for that tool. */
  #addBest(scores: Float32Array, meanings: ReadonlyMap<string, number>, importance: number): void {
    const size = scores.length;
    const best = new Float32Array(size);
    let ownRarity: number | undefined;
    for (const [term, weight] of meanings) {
      const { positions = [], strengths = [] } = this.#postings.get(term) ?? {};
      const rarity = Math.log(1 + (size - positions.length + 0.5) / (positions.length + 0.5));
      // The first meaning is the word itself. A rare synonym or typo must not outweigh it.
      ownRarity ??= rarity;
      const worth = importance * weight * Math.min(rarity, ownRarity);
      for (let index = 0; index < positions.length; index++) {
        const position = positions[index] as number;
        const gain = worth * (strengths[index] as number) - (best[position] as number);
        if (gain <= 0) continue;
        (best[position] as number) += gain;
        (scores[position] as number) += gain;
      }
    }
  }

  /** How much of each tool's subject the terms cover, from 0 to 1. */
  #namedShares(asked: ReadonlyMap<string, number>): Float32Array {
    const named = new Float32Array(this.tools.length);
    for (const [term, weight] of asked) {
      const { positions = [], shares = [] } = this.#postings.get(term) ?? {};
      for (let index = 0; index < positions.length; index++) {
        (named[positions[index] as number] as number) += weight * (shares[index] as number);
      }
    }
    return named;
  }

  /** A tool's subject is the terms of its name and summary. Their shares add up to at most 1. */
  #subjectOf(tool: Tool): Map<string, number> {
    const subject = new Map<string, number>();
    for (const text of [ownNameOf(tool), summaryOf(tool)]) {
      const weights = new Map<string, number>();
      let weight = 1;
      for (const word of allWordsOf(text)) {
        if (PREPOSITION.test(word) && weights.size > 0) weight = AFTER_PREPOSITION;
        if (!isTelling(word)) continue;
        const term = this.#vocabulary.add(word);
        if (!isGeneralVerb(term) && !weights.has(term)) weights.set(term, weight);
      }
      const total = [...weights.values()].reduce((sum, each) => sum + each, 0);
      for (const [term, each] of weights) subject.set(term, (subject.get(term) ?? 0) + each / total / 2);
    }
    return subject;
  }

  #post(term: string, position: number, strength: number, share: number): void {
    const postings = this.#postings.get(term) ?? { positions: [], strengths: [], shares: [] };
    postings.positions.push(position);
    postings.strengths.push(strength);
    postings.shares.push(share);
    this.#postings.set(term, postings);
  }
}
