// What the readers of YAML, JSON and TOML have in common.
import type { KeyPath, Problem } from './document.js';

export interface Tree {
  readonly value: unknown;
  /** Like `value`, but a number or boolean whose spelling would be lost, such as `1.10` or `True`, is kept as text. */
  readonly asTyped?: unknown;
  /** Returns the line of the key at `path`. */
  lineOf?(path: KeyPath): number | undefined;
}

export type Parsed = Tree | { problems: Problem[] };

/** Returns the value to use for a number or boolean that was written as `text`. */
export type ReadScalar = (value: number | boolean, text: string) => unknown;

export const REPEATED_KEY = 'This key is here twice.';

/** Hints for common causes that the parser's message doesn't explain. Each pattern is tested on the failing line. */
const HINTS: [RegExp, string][] = [
  [/\u00a0/, 'This line has a no-break space. Type a plain one.'],
  [/[“”‘’]/, 'This line has curly quotes. Type plain ones.'],
  [/"[A-Za-z]:\\[^\\]/, 'Inside double quotes, write each \\ of a path twice.'],
];

/** `build` makes the document's value, with each number and boolean read by the given function. */
export function bothReadings(build: (read: ReadScalar) => unknown): Tree {
  return {
    // Keep `007` and 20-digit ids as text even where a number is allowed, because a number would lose digits.
    value: build((value, text) => (/^0\d/.test(text) || Math.abs(+value) > Number.MAX_SAFE_INTEGER ? text : value)),
    asTyped: build((value, text) => (String(value) === text ? value : text)),
  };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export function syntaxProblem(text: string, offset: number, message: string): { problems: [Problem] } {
  const line = lineAt(text, offset);
  const written = text.split('\n')[line - 1] ?? '';
  const hints = HINTS.filter(([pattern]) => pattern.test(written)).map(([, hint]) => hint);
  if (text.startsWith('${', offset - 1)) hints.push('Put quotes around a value with ${…}.');
  return { problems: [{ path: [], line, message: [message, ...hints.map((hint) => `(${hint})`)].join(' ') }] };
}

/** jsonc-parser's name for an error, such as `CommaExpected`, as "comma expected". */
export function jsoncErrorInWords(name: string): string {
  return name
    .replace(/\B[A-Z][a-z]|EOF/g, ' $&')
    .trim()
    .toLowerCase();
}
