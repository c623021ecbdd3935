import { parseOwnJson, stringifyJson } from '../json.js';
import { endOfString } from '../json-text.js';
import { canOccurByChance, namesCredential } from './credentials.js';
import { standsAsCredential } from './position.js';
import { SecretSet } from './spellings.js';

export const MASK = '[redacted]';
/** A shorter secret would match ordinary words in too many log lines. */
const MIN_LOGGED_LENGTH = 4;
/** How much of the JSON before a string is read for its key. */
const KEY_CONTEXT_LENGTH = 200;
/** The keys under which MCP content holds base64 data. */
const BYTES_KEY = /"(?:data|blob)":"$/;
/** An escape such as `%20` or `\n` ends in a letter or digit, but is no part of the word after it. */
const INSIDE_WORD = /(?<=[\p{L}\d])(?<!%[\da-f]{2}|\\[nrt]|\\u[\da-f]{4})[\p{L}\d]/iuy;
const WORD_GOES_ON = /(?<=[\p{L}\d])[\p{L}\d]/uy;

type Test = (text: string, start: number, end: number) => boolean;

/**
 * Removes the gateway's credentials from everything that leaves it. A random-looking credential is hidden everywhere.
 * An ordinary word such as `postgres` is hidden in logs, and elsewhere only where the context marks it as a credential.
 */
export class Redactor {
  readonly #unique = new SecretSet({ inBase64: true });
  readonly #common = new SecretSet({ inBase64: false });
  /** The headers and query keys that the configuration sends a credential in, whatever they are called. */
  readonly #carriers = new Set<string>();
  /** How many holders each secret has. */
  readonly #holders = new Map<string, number>();

  get isEmpty(): boolean {
    return this.#unique.size + this.#common.size === 0;
  }

  /** Redacts these for good. A key that was rotated out stays too, since a service may still echo it. */
  add(...secrets: readonly (string | undefined)[]): void {
    for (const secret of secrets) this.#count(secret, Infinity);
  }

  /** Redacts a token until each `hold` has had its `release`. Two callers or sources may hold the same token. */
  hold(secret: string): void {
    this.#count(secret, 1);
  }

  release(secret: string): void {
    this.#count(secret, -1);
  }

  addCarrier(name: string): void {
    this.#carriers.add(name.toLowerCase());
  }

  /** For text that goes to a caller or to another service. */
  text(text: string): string {
    return this.#hide(text, this.#isCredential);
  }

  /** For text that goes to a log, where hiding too much does no harm. */
  forLog(text: string): string {
    return this.#hide(text, this.#isWordOrCredential);
  }

  /** Takes valid JSON and changes only its strings, so its structure and numbers stay as they are. */
  json(json: string, { isForLog = false } = {}): string {
    const test = isForLog ? this.#isWordOrCredential : this.#isCredential;
    if (!this.#unique.isIn(json) && this.#hideCommon(json, test) === json) return json;
    let redacted = '';
    let copiedTo = 0;
    for (let start = json.indexOf('"'); start !== -1; ) {
      const end = endOfString(json, start) + 1;
      const literal = json.slice(start, end);
      if (this.#unique.isIn(literal) || this.#common.isIn(literal)) {
        const value: string = JSON.parse(literal);
        const key = json.slice(Math.max(0, start - KEY_CONTEXT_LENGTH), start + 1);
        const hidden = this.#hide(BYTES_KEY.test(key) ? this.#hideInBytes(value) : value, test, key);
        redacted += json.slice(copiedTo, start) + (hidden === value ? literal : JSON.stringify(hidden));
        copiedTo = end;
      }
      start = json.indexOf('"', end);
    }
    return redacted + json.slice(copiedTo);
  }

  /** Whether JSON may hold a secret. No letter or digit in it may be escaped. */
  mayFindIn(json: Buffer): boolean {
    return this.#unique.mayBeIn(json) || this.#common.mayBeIn(json);
  }

  /** `value` itself, unless its JSON would show a secret. */
  value<T>(value: T): T {
    if (this.isEmpty) return value;
    const json = stringifyJson(value);
    const redacted = this.json(json);
    return redacted === json ? value : (parseOwnJson(redacted) as T);
  }

  #count(given: string | undefined, change: number): void {
    const secret = given?.trim();
    if (!secret) return;
    const holders = (this.#holders.get(secret) ?? 0) + change;
    const secrets = canOccurByChance(secret) ? this.#common : this.#unique;
    if (holders > 0) {
      this.#holders.set(secret, holders);
      secrets.add(secret);
    } else {
      this.#holders.delete(secret);
      secrets.delete(secret);
    }
  }

  readonly #isCredential: Test = (text, start, end) =>
    standsAsCredential(text, start, end, (name) => namesCredential(name) || this.#carriers.has(name.toLowerCase()));

  readonly #isWordOrCredential: Test = (text, start, end) => {
    [INSIDE_WORD.lastIndex, WORD_GOES_ON.lastIndex] = [start, end];
    const isWord = end - start >= MIN_LOGGED_LENGTH && !INSIDE_WORD.test(text) && !WORD_GOES_ON.test(text);
    return isWord || this.#isCredential(text, start, end);
  };

  /** `before` is the text that precedes `text`, such as its JSON key. */
  #hide(text: string, test: Test, before = ''): string {
    const rest = this.#unique.patternsFor(text).reduce<string>((rest, pattern) => rest.replaceAll(pattern, MASK), text);
    return this.#hideCommon(rest, test, before);
  }

  #hideCommon(text: string, test: Test, before = ''): string {
    return this.#common.patternsFor(text).reduce<string>((rest, pattern) => {
      const whole = before + rest;
      let hidden = '';
      let copiedTo = 0;
      for (const { 0: found, index } of rest.matchAll(pattern as RegExp)) {
        if (!test(whole, before.length + index, before.length + index + found.length)) continue;
        hidden += rest.slice(copiedTo, index) + MASK;
        copiedTo = index + found.length;
      }
      return hidden + rest.slice(copiedTo);
    }, text);
  }

  /** Overwrites a secret inside base64 data with asterisks, so that the data stays valid and keeps its length. */
  #hideInBytes(base64: string): string {
    const bytes = Buffer.from(base64, 'base64');
    if (bytes.toString('base64') !== base64) return base64;
    for (const secret of this.#unique) {
      for (let at = bytes.indexOf(secret); at !== -1; at = bytes.indexOf(secret, at + 1)) {
        bytes.fill('*', at, at + Buffer.byteLength(secret));
      }
    }
    return bytes.toString('base64');
  }
}
