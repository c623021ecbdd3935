import { escape as percentEncode } from 'node:querystring';
import { isObject, parseJson, stringifyJson } from '../json.js';
import { escapeRegExp } from '../names.js';
import { AnchorIndex } from './anchor-index.js';

export const MASK = '[redacted]';
/** Anything shorter is in ordinary text too often to be told from it. */
const MIN_LENGTH = 4;
/** A password such as "postgres" is hidden only in its own source's results. From this length on, in everyone's. */
const UNMISTAKABLE_LENGTH = 16;

/** An expression for anything longer, such as a signed token, would take seconds to compile. */
const MAX_SPELLED_LENGTH = 256;

/** Up to here one expression for all is fastest. Past it, it is slow to run and to compile anew for each secret. */
const FEW_SECRETS = 64;

type Pattern = RegExp | string;

/** A secret as it is, or in base64. */
interface Form {
  readonly secret: string;
  readonly text: string;
  patterns?: Pattern[];
}

const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/** Whether a setting, header or key with this name holds a credential. */
export function namesCredential(name: string): boolean {
  return (
    /key|token|secret|passw|pwd|credential|auth(?!or$)|cookie|signature/i.test(name) &&
    !/(url|uri|type|id)$/i.test(name)
  );
}

/** Knows the gateway's credentials, and takes them out of whatever leaves it. */
export class Redactor {
  /** Each secret, with the sources that use it. */
  readonly #owners = new Map<string, Set<string | undefined>>();
  readonly #patterns = new Map<string | undefined, Pattern[]>();
  readonly #forms = new Map<string, Form[]>();
  readonly #index = new AnchorIndex<Form>();

  get isEmpty(): boolean {
    return this.#owners.size === 0;
  }

  add(secret: string, source?: string): void {
    const owners = this.#owners.get(secret) ?? new Set();
    if (secret.length < MIN_LENGTH || owners.has(source)) return;
    this.#owners.set(secret, owners.add(source));
    this.#patterns.clear();
    if (this.#forms.has(secret)) return;
    const forms = [secret, ...base64Forms(secret)].map((text) => ({ secret, text }));
    this.#forms.set(secret, forms);
    for (const form of forms) this.#index.add(form.text, form);
  }

  /** `source` is whose output this is. Left out, as for the log, every secret counts. */
  finds(text: string, source?: string): boolean {
    return this.#patternsFor(text, source).some((pattern) =>
      typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) !== -1,
    );
  }

  text(text: string, source?: string): string {
    return this.#patternsFor(text, source).reduce<string>((rest, pattern) => rest.replaceAll(pattern, MASK), text);
  }

  /** `value` itself, unless its JSON would show a secret. */
  from<T>(source: string, value: T): T {
    const json = this.isEmpty ? '' : stringifyJson(value);
    return this.finds(json, source) ? (this.data(parseJson(json), source) as T) : value;
  }

  /** A copy of JSON data with no secret in any key or value. */
  data(value: unknown, source?: string): unknown {
    if (typeof value === 'string') return this.text(value, source);
    if (Array.isArray(value)) return value.map((item) => this.data(item, source));
    if (isObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [this.text(key, source), this.data(item, source)]),
      );
    }
    return (typeof value === 'number' || typeof value === 'bigint') && this.finds(String(value), source) ? MASK : value;
  }

  /** For a token that has expired. A key that was rotated out stays, since a service may still echo it. */
  forget(secret: string): void {
    if (this.#owners.delete(secret)) this.#patterns.clear();
    for (const form of this.#forms.get(secret) ?? []) this.#index.delete(form.text, form);
    this.#forms.delete(secret);
  }

  #patternsFor(text: string, source: string | undefined): Pattern[] {
    const areFew = this.#owners.size <= FEW_SECRETS;
    let patterns = this.#patterns.get(source);
    if (!patterns) {
      const forms = areFew ? [...this.#forms.values()].flat() : [...this.#index.unanchored];
      patterns = patternsOf(this.#hiddenFrom(source, forms).map((form) => form.text));
      this.#patterns.set(source, patterns);
    }
    if (areFew) return patterns;
    const likely = this.#hiddenFrom(source, this.#index.candidatesIn(text));
    for (const form of likely) form.patterns ??= patternsOf([form.text]);
    return [...likely.flatMap((form) => form.patterns ?? []), ...patterns];
  }

  /** The longest go first, so that a secret inside another doesn't leave the rest of that one showing. */
  #hiddenFrom(source: string | undefined, forms: readonly Form[]): Form[] {
    const counts = ({ secret }: Form): boolean =>
      source === undefined || secret.length >= UNMISTAKABLE_LENGTH || this.#owners.get(secret)?.has(source) === true;
    return forms.filter(counts).sort((a, b) => b.text.length - a.text.length);
  }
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

/** Inside base64 data, a secret has one of three spellings, by where it starts. Its edges blend with what is around. */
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
