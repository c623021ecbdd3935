import { isUtf8 } from 'node:buffer';
import type * as Jsonc from 'jsonc-parser';
import { requirePackage } from '../../../core/require-package.js';
import { jsoncErrorInWords } from '../../../platform/config/syntax.js';
import { syntaxError } from './syntax-error.js';
import { MAX_NESTING, parseYaml } from './yaml.js';

export interface Parsed {
  readonly value: unknown;
  /** About the length of its text, were each YAML alias written out. */
  readonly size: number;
}

/** Goes by the content, since a URL's name and type often say nothing. */
export function parseFile(bytes: Uint8Array): Parsed {
  const text = new TextDecoder().decode(bytes);
  if (/^\s*<(?!<)/.test(text)) {
    throw new Error("It is a web page, such as a viewer or a sign-in form. Check the document's address and the key.");
  }
  if (!isUtf8(bytes)) throw syntaxError(text, text.indexOf('\ufffd'), 'UTF-8. Save the file as UTF-8.');
  const { value, size } = /^\s*(\{|\/[/*])/.test(text) ? { value: parseJsonc(text), size: 0 } : parseYaml(text);
  return { value, size: Math.max(size, bytes.length) };
}

function parseJsonc(text: string): unknown {
  try {
    // Not `parseJson`: exact big integers cost several times the parse, and no schema keeps one.
    return JSON.parse(text);
  } catch {
    return parseLeniently(text);
  }
}

function parseLeniently(text: string): unknown {
  const { parse, printParseErrorCode, visit } = requirePackage<typeof Jsonc>('jsonc-parser');
  const options = { allowTrailingComma: true };
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MAX_NESTING) throw syntaxError(text, offset, `within the nesting limit of ${MAX_NESTING} levels.`);
  };
  const leave = (): void => void depth--;
  const onError = (code: Jsonc.ParseErrorCode, offset: number): never => {
    const cause = jsoncErrorInWords(printParseErrorCode(code));
    throw syntaxError(text, offset, `valid JSON: ${cause}.`);
  };
  // `parse` alone would go on to collect every error, and recurse without end.
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError }, options);
  return parse(text, [], options);
}
