import type { Column } from '../engine.js';
import { isWord, tokenize } from './statement.js';

type Value = NonNullable<Column['values']>[number];

/**
 * Sets `values` from each `CHECK (column IN (…))` of strings and integers. SQLite keeps constraints only as SQL text.
 */
export function addEnumValues(columns: Column[], createTable: string): void {
  const words = wordsOf(createTable);
  for (const [at, word] of words.entries()) {
    if (word.toUpperCase() !== 'CHECK') continue;
    const [open, name = '', operator, openList] = words.slice(at + 1, at + 5);
    if (open !== '(' || operator?.toUpperCase() !== 'IN' || openList !== '(') continue;
    const end = words.indexOf(')', at);
    // Anything after the list, such as `OR …`, may allow other values.
    if (words[end + 1] !== ')') continue;
    const values = literalsIn(words.slice(at + 5, end));
    const column = columns.find((one) => foldCase(one.name) === foldCase(unquote(name)));
    if (column && values) column.values = column.values?.filter((value) => values.includes(value)) ?? values;
  }
}

/** The tokenizer splits a quoted string at a doubled quote, so this joins the parts again. */
function wordsOf(sql: string): string[] {
  const words: string[] = [];
  for (const token of tokenize(sql)) {
    const continues = /^['"`]/.test(token) && words.at(-1)?.[0] === token[0];
    words.push(continues ? words.pop() + token : token);
  }
  return words.filter(isWord);
}

function literalsIn(words: string[]): Value[] | undefined {
  const items: string[][] = [[]];
  for (const word of words) {
    if (word === ',') items.push([]);
    else items.at(-1)?.push(word);
  }
  const values = items.map((item) => {
    const text = item.join('');
    if (item.length === 1 && text[0] === "'") return unquote(text);
    return /^[+-]?\d{1,15}$/.test(text) ? Number(text) : undefined;
  });
  return values.every((value) => value !== undefined) ? values : undefined;
}

function unquote(word: string): string {
  const mark = word.charAt(0);
  if (mark === '[') return word.slice(1, -1);
  return /['"`]/.test(mark) ? word.slice(1, -1).replaceAll(mark + mark, mark) : word;
}

/** SQLite ignores case only for ASCII letters. */
function foldCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
