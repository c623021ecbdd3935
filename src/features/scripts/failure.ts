// Describes where a script failed, so that a model can fix it.
import type { Failure } from './messages.js';

const SHOWN_LENGTH = 160;
const MAX_LINES_BACK = 8;
const GLOBALS =
  'tools, results, console, atob, btoa, TextEncoder, TextDecoder, URL, URLSearchParams and structuredClone';
const BYTES =
  'For base64, use new TextDecoder().decode(Uint8Array.fromBase64(text)) and new TextEncoder().encode(text).toBase64().';

export function describeFailure(failure: Failure, code: string): string {
  return [failure.message, placeOf(failure, code.split('\n')), hintFor(failure.message)].filter(Boolean).join('\n');
}

function placeOf({ message, line, column = 0 }: Failure, lines: readonly string[]): string | undefined {
  const text = line ? lines[line - 1] : undefined;
  if (!text?.trim()) return undefined;
  // QuickJS records no position for a destructuring, so it reports the position of the previous step.
  const place = message.endsWith('Cannot convert undefined or null to object') ? 'At or just after' : 'At';
  // QuickJS reports a call at its last argument, which may be several lines below the function's name.
  const opening = message.endsWith('not a function') ? openingOfCall(lines.slice(0, line).slice(-MAX_LINES_BACK)) : '';
  return `${place} line ${line}: ${opening && `${excerpt(opening, opening.length)} … `}${excerpt(text, column)}`;
}

/** Finds the nearest earlier line with an unclosed parenthesis. Returns '' if the last line starts a call itself. */
function openingOfCall(lines: string[]): string {
  const opened = (text: string): number => text.split('(').length - text.split(')').length;
  const last = lines.pop() ?? '';
  if (last.includes('(') && opened(last) >= 0) return '';
  let depth = 0;
  for (const text of lines.reverse()) {
    depth += opened(text);
    if (depth > 0) return text;
  }
  return '';
}

/** Shows only the part of a long line around `column`, because models often write a whole script on one line. */
function excerpt(text: string, column: number): string {
  if (text.trim().length <= SHOWN_LENGTH) return text.trim();
  const start = Math.max(0, Math.min(column - SHOWN_LENGTH * 0.75, text.length - SHOWN_LENGTH));
  const end = start + SHOWN_LENGTH;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).trim()}${end < text.length ? '…' : ''}`;
}

/** Returns a hint if the script used a global that exists in Node but not in the sandbox. */
function hintFor(message: string): string | undefined {
  const name = /^ReferenceError: (\w+) is not defined$/.exec(message)?.[1];
  if (!name || !(name in globalThis)) return undefined;
  return `A script does not run in Node. Beside JavaScript itself, it has ${GLOBALS}.${name === 'Buffer' ? ` ${BYTES}` : ''}`;
}
