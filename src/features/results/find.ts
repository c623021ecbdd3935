import { escapeRegExp } from '../../core/names.js';
import type { Query } from './search.js';

/** JSON is often one line of megabytes, so a long line is shown only around its match. */
const CONTEXT_LENGTH = 200;

/** Formats as many matches as fit as `line:byte: text`, starting at `offset`. */
export function findLines(text: string, { find = '', offset, maxBytes }: Query): string[] {
  const pattern = new RegExp(escapeRegExp(find), 'giu');
  const shown: string[] = [];
  let [index, line, byte, room] = [0, 1, 0, maxBytes];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const passed = text.slice(index, match.index);
    for (let at = passed.indexOf('\n'); at !== -1; at = passed.indexOf('\n', at + 1)) line++;
    byte += Buffer.byteLength(passed);
    index = match.index;
    if (byte < offset) continue;

    const before =
      text
        .slice(Math.max(0, index - CONTEXT_LENGTH), index)
        .split('\n')
        .at(-1) ?? '';
    const after = text.slice(pattern.lastIndex, pattern.lastIndex + CONTEXT_LENGTH).split('\n')[0] ?? '';
    const [lead, trail] = [before, after].map(({ length }) => (length === CONTEXT_LENGTH ? '…' : ''));
    // The slice may split a surrogate pair, and some model APIs reject a lone surrogate.
    const entry = `${line}:${byte}: ${lead}${before}${match[0]}${after}${trail}`.toWellFormed();
    room -= Buffer.byteLength(entry) + 1;
    if (room < 0 && shown.length > 0) return [shown.join('\n'), `There are more. Find again with offset ${byte}.`];
    shown.push(entry);
    // Skip further matches that this entry already shows in full.
    pattern.lastIndex += trail ? Math.max(0, after.length - find.length) : after.length;
  }
  return shown.length > 0 ? [shown.join('\n'), 'Each is line:byte: text. There are no more.'] : ['Nothing matches.'];
}
