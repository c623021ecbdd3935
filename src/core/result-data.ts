// Extracts the data that a script or a jq filter receives from a result.
import { parseJson, stringifyJson } from './json.js';
import { type Outcome, textOf } from './outcome.js';

/** Prefers structured content, then text that parses as JSON, then plain text. */
export function dataTextOf({ native, json }: Pick<Outcome, 'native' | 'json'>): { text: string; isJson: boolean } {
  if (native?.structuredContent !== undefined) return { text: stringifyJson(native.structuredContent), isJson: true };
  if (!native && !json.startsWith('"')) return { text: json, isJson: true };
  const text: string = native ? textOf(native.content) : JSON.parse(json);
  return { text, isJson: jsonIn(text) !== undefined };
}

/** A script gets such a result as its blocks, since its text alone would lose an image or a file. */
export function isMoreThanText({ native }: Pick<Outcome, 'native'>): boolean {
  return native?.structuredContent === undefined && (native?.content.some((block) => block?.type !== 'text') ?? false);
}

/** Only an object or an array counts, so that a text such as `1.10` stays text. */
export function jsonIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}
