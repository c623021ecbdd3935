/** The share of a blended score that comes from words. */
const WORD_SHARE = 0.4;
/** About the score for matching two rare words. If the best keyword match is weaker, keywords count for less. */
const STRONG_MATCH = 5;

export function toUnitLength(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

export function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < one.length; index++) sum += (one[index] as number) * (other[index] as number);
  return sum;
}

/** Combines both scores. Similarities are first rescaled to 0–1, because their range differs between models. */
export function blend(words: Float32Array, similarities: Float32Array): Float32Array {
  const highest = (scores: Float32Array): number => scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const closest = highest(similarities);
  const range = closest - similarities.reduce((a, b) => Math.min(a, b), Infinity) || 1;
  const bestWords = Math.max(highest(words), STRONG_MATCH);
  return similarities.map(
    (similarity, position) =>
      (1 - WORD_SHARE) * (1 - (closest - similarity) / range) + (WORD_SHARE * (words[position] as number)) / bestWords,
  );
}

/** Turns texts into vectors, one for each and in their order. */
export interface Embedder {
  /** Identifies the model, so that stored vectors of different models are not mixed. */
  readonly id: string;
  embed(texts: string[], timeoutMs: number): Promise<Float32Array[]>;
  close(): Promise<void>;
}
