// Searches text for many secrets at once, in each spelling that JSON, URLs, HTML and base64 give them.
import { escape as percentEncode } from 'node:querystring';
import { escapeRegExp } from '../names.js';
import { AnchorIndex } from './anchor-index.js';

/** An expression for anything longer, such as a signed token, would take seconds to compile. */
const MAX_SPELLED_LENGTH = 256;
/**
 * Up to this many secrets, one combined regex is fastest. With more, it is slow to run and to recompile for each new
 * secret.
 */
const FEW_SECRETS = 64;

const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

export type Pattern = RegExp | string;

/** A secret as it is, or in base64. */
interface Form {
  readonly text: string;
  patterns?: Pattern[];
}

export class SecretSet {
  readonly #forms = new Map<string, Form[]>();
  readonly #index = new AnchorIndex<Form>();
  #common: Pattern[] | undefined;

  constructor(private readonly options: { readonly inBase64: boolean }) {}

  get size(): number {
    return this.#forms.size;
  }

  [Symbol.iterator](): Iterator<string> {
    return this.#forms.keys();
  }

  add(secret: string): void {
    if (this.#forms.has(secret)) return;
    const forms = [secret, ...(this.options.inBase64 ? base64Forms(secret) : [])].map((text) => ({ text }));
    this.#forms.set(secret, forms);
    for (const form of forms) this.#index.add(form.text, form);
    this.#common = undefined;
  }

  delete(secret: string): void {
    for (const form of this.#forms.get(secret) ?? []) this.#index.delete(form.text, form);
    if (this.#forms.delete(secret)) this.#common = undefined;
  }

  /** Patterns that together match every secret that is in `text`. */
  patternsFor(text: string): Pattern[] {
    const areFew = this.#forms.size <= FEW_SECRETS;
    this.#common ??= patternsOf(
      longestFirst(areFew ? [...this.#forms.values()].flat() : [...this.#index.unanchored]).map((form) => form.text),
    );
    if (areFew) return this.#common;
    const likely = longestFirst(this.#index.candidatesIn(text));
    for (const form of likely) form.patterns ??= patternsOf([form.text]);
    return [...likely.flatMap((form) => form.patterns ?? []), ...this.#common];
  }

  mayBeIn(bytes: Buffer): boolean {
    return this.#forms.size > 0 && this.#index.mayBeIn(bytes);
  }

  isIn(text: string): boolean {
    return this.patternsFor(text).some((pattern) =>
      typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) !== -1,
    );
  }
}

/** If a secret inside a longer secret were replaced first, the rest of the longer secret would stay visible. */
function longestFirst(forms: Form[]): Form[] {
  return forms.sort((a, b) => b.text.length - a.text.length);
}

/** `forms` come longest first. */
function patternsOf(forms: readonly string[]): Pattern[] {
  const short = forms.filter((form) => form.length <= MAX_SPELLED_LENGTH);
  const long = forms.slice(0, forms.length - short.length);
  return [
    ...new Set(long.flatMap(usualSpellings)),
    ...(short.length > 0 ? [new RegExp(short.map(anySpelling).join('|'), 'g')] : []),
  ];
}

function usualSpellings(text: string): string[] {
  const quote = (inner: string): string => JSON.stringify(inner).slice(1, -1);
  const inJson = [text, quote(text), quote(text).replaceAll('/', '\\/')];
  return [...inJson, ...inJson.map(quote), percentEncode(text)];
}

/**
 * In base64 data, a secret has one of three encodings, depending on its offset. The edges are trimmed, because they
 * depend on the neighboring bytes.
 */
function base64Forms(secret: string): string[] {
  const bits = Buffer.byteLength(secret) * 8;
  const forms = [0, 1, 2].map((offset) =>
    btoa(Buffer.from(' '.repeat(offset) + secret).toString('latin1')).slice(
      Math.ceil((offset * 8) / 6),
      Math.floor((offset * 8 + bits) / 6),
    ),
  );
  return forms.filter((form) => form.length >= 10);
}

/** A pattern for `text` as it is, and as JSON, URLs and HTML escape it, once or several times. */
function anySpelling(text: string): string {
  return text.replace(/[^A-Za-z0-9]/gu, (character) => {
    const hex = (code: number, width: number): string =>
      code
        .toString(16)
        .padStart(width, '0')
        .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    const codePoint = character.codePointAt(0) ?? 0;
    const spellings = [
      `${'"\\/'.includes(character) ? '\\\\{0,7}' : ''}${escapeRegExp(character)}`,
      character
        .split('')
        .map((unit) => `\\\\{1,4}u${hex(unit.charCodeAt(0), 4)}`)
        .join(''),
      [...Buffer.from(character)].map((byte) => `%(?:25)?${hex(byte, 2)}`).join(''),
      `&#(?:0?${codePoint}|x${hex(codePoint, 2)});`,
      SHORT_ESCAPES[character] && `\\\\{1,4}${SHORT_ESCAPES[character]}`,
      ENTITIES[character] && `&${ENTITIES[character]};`,
      character === ' ' && '\\+',
    ];
    return `(?:${spellings.filter(Boolean).join('|')})`;
  });
}
