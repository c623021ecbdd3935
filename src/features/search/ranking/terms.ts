import { stemmer } from 'stemmer';

/** English function words. They are left out of tools and queries alike. */
const STOP_WORDS = new Set(
  `a an the this that these those some any such each other another
  i me my mine we us our you your he him his she her it its they them their
  am is are was were be been being do does did have has had having
  can could may might must shall should will would
  what which who whom whose when where why how there here
  and or but nor if then than so as because while whether also too very just please
  of to for with at by from in on into about through via per
  s t d m ll re ve don`.split(/\s+/),
);

/**
 * Particles, quantifiers and filler words. They are rare in descriptions, so BM25 would give them too much weight.
 * They are not dropped, because they can be the only difference between two tools, as in "turn on" and "turn off".
 */
const WEAK_TERMS = new Set(
  `up down out off over under before after between during within without against around across
  all both every few many much more most less several one only not no own same now again still even well
  something anything everything someone anyone thing way kind
  hi hello hey thanks help assist need want wish like try let tell give show provide know able possible
  get make take use go look good best really specific particular certain detail info information`
    .split(/\s+/)
    .map(termOf),
);

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const WORD = new RegExp(String.raw`((?:(?=[\p{L}\p{M}])[${UNSPACED}])+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
/** `getUser`, `HTTPServer` and `oauth2`, but not the plural in `listURLs`. */
const JOINT = /(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{3})(?=\d)/u;
const ACCENTS = /[\u0300-\u036f]/g;
const LIGATURES: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i' };
const LIGATURE = new RegExp(`[${Object.keys(LIGATURES).join('')}]`, 'g');
/** Anything longer is an id or encoded data. */
const LONGEST_WORD = 64;

const PLAIN_WORD = /^[A-Za-z][a-z]*$/;

/** The words of a text that are worth matching. */
export const wordsOf = (text: string): string[] => allWordsOf(text).filter(isTelling);

export const isTelling = (word: string): boolean => !STOP_WORDS.has(word);

/** The words of a text, in lower case and without accents. */
export function allWordsOf(text: string): string[] {
  const words: string[] = [];
  for (const [word, unspaced] of text.normalize('NFKD').replace(ACCENTS, '').normalize('NFC').matchAll(WORD)) {
    if (unspaced) {
      // These scripts have no spaces between words, so index each character and each pair of characters.
      let previous = '';
      for (const character of unspaced) {
        words.push(character);
        if (previous) words.push(previous + character);
        previous = character;
      }
    } else if (word.length <= LONGEST_WORD) {
      if (PLAIN_WORD.test(word)) {
        words.push(word.toLowerCase());
        continue;
      }
      const parts = word.split(JOINT);
      // Keep the whole word too, so that "github" finds "GitHub".
      if (parts.length > 1) parts.push(word);
      words.push(...parts.map(fold));
    }
  }
  return words;
}

/** Returns a word's stem. Search matches on stems, which it calls terms. */
export function termOf(word: string): string {
  // The stemmer would make it "new".
  return word === 'news' ? word : stemmer(word);
}

/** The weight of a query word, up to 1. */
export function importanceOf(word: string): number {
  return WEAK_TERMS.has(termOf(word)) ? 0.4 : 1;
}

/** Splits a name into words, because embedding models are trained on prose. */
export function spaced(name: string): string {
  return name
    .split(/[^\p{L}\p{M}\p{N}]+/u)
    .flatMap((word) => word.split(JOINT))
    .join(' ');
}

function fold(word: string): string {
  return word.toLowerCase().replace(LIGATURE, (letter) => LIGATURES[letter] ?? letter);
}
