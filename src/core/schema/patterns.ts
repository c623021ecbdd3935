// JavaScript's own engine backtracks, and can take hours over one sentence. RE2 takes time in proportion to the text.
import { LRUCache } from 'lru-cache';
import { requirePackage } from '../require-package.js';

export interface Pattern {
  test(text: string): boolean;
}

const MAX_CACHED = 1000;
const MAX_PATTERN_LENGTH = 10_000;

const ESCAPE = String.raw`\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\{\w+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[pP]\{[\w=]+\}|0\d|.)`;
const TOKEN = new RegExp(String.raw`\[(?:\\.|[^\]\\])*\]|\(\?(?:<[=!]|<[^>]*>|.)|\{\d+(?:,\d*)?\}|${ESCAPE}|.`, 'gsu');
const MEMBER = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, 'gsu');

const ANY = String.raw`\x{0}-\x{10ffff}`;
/** RE2's own `\s` is ASCII only. */
const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const CONTROLS: Record<string, number> = { 0: 0, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

const compiled = new LRUCache<string, Pattern | false>({ max: MAX_CACHED, memoMethod: compile });

/**
 * Returns `undefined` for a pattern that RE2 doesn't support, such as a lookaround, a backreference or a count over
 * 1,000.
 */
export function linearPattern(source: string): Pattern | undefined {
  return compiled.memo(source) || undefined;
}

/** Patterns written for other languages often escape more than Unicode mode allows. */
export function lenientRegExp(source: string): RegExp {
  try {
    return new RegExp(source, 'u');
  } catch {
    return new RegExp(source);
  }
}

function compile(source: string): Pattern | false {
  if (source.length > MAX_PATTERN_LENGTH) return false;
  const { RE2JS } = requirePackage<typeof import('re2js')>('re2js');
  try {
    // Outside Unicode mode, `\p{…}` and `\u{…}` match plain letters, which the author can't have meant.
    if (!lenientRegExp(source).unicode && /\\[pPu]\{/.test(source)) return false;
    return RE2JS.compile(source.replace(TOKEN, translate));
  } catch {
    return false;
  }
}

/** One token in RE2's syntax, with the meaning that it has in JavaScript. */
function translate(token: string): string {
  if (token === '.') return String.raw`[^\n\r\x{2028}\x{2029}]`;
  if (/^(?:[$^|)*+?]|\\[bB]|\{\d.*)$/.test(token)) return token;
  if (/^\((?:\?:|\?<.*>)?$/.test(token)) return '(?:';
  if (token.startsWith('(')) throw new SyntaxError(`RE2 has no ${token}`);
  if (!token.startsWith('[')) return setOf(token) ? `[${setOf(token)}]` : characterOf(token);

  const isNegated = token[1] === '^';
  const members = token.slice(isNegated ? 2 : 1, -1).replace(MEMBER, translateMember);
  return members ? `[${isNegated ? '^' : ''}${members}]` : `[${isNegated ? '' : '^'}${ANY}]`;
}

function translateMember(_whole: string, first: string, last: string | undefined): string {
  const ends = last === undefined ? [first] : [first, last];
  // Beside a set, as in `[\w-.]`, a hyphen stands for itself.
  return ends.map((end) => setOf(end) ?? characterOf(end)).join(ends.some(setOf) ? '\\-' : '-');
}

function setOf(token: string): string | undefined {
  if (token === '\\s') return SPACE;
  if (token === '\\S') return NOT_SPACE;
  return /^\\(?:[dDwW]|[pP]\{)/.test(token) ? token.replace(/(?:Script|sc|General_Category|gc)=/, '') : undefined;
}

function characterOf(token: string): string {
  const text = token.startsWith('\\') ? unescaped(token.slice(1)) : token;
  // RE2 would find half of a surrogate pair inside a whole one.
  if (/\p{Cs}/u.test(text)) throw new SyntaxError('RE2 has no surrogates');
  return `\\x{${text.codePointAt(0)?.toString(16)}}`;
}

function unescaped(escaped: string): string {
  const control = CONTROLS[escaped];
  if (control !== undefined) return String.fromCodePoint(control);
  const codes = /^[ux]/.test(escaped) && escaped.match(/[\da-f]+/gi);
  if (codes) return String.fromCodePoint(...codes.map((code) => Number.parseInt(code, 16)));
  if (/^[a-z\d]/i.test(escaped)) throw new SyntaxError(`RE2 has no \\${escaped}`);
  return escaped;
}
