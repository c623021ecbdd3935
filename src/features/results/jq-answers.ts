import type { Jq } from './jq.js';
import type { Query } from './search.js';

const NO_OUTPUT = 'The filter gave nothing.';

const MAX_WHOLE_MIB = 16;
const LONG_INTEGER = /(?<![\d.])\d{16,}/g;

/** Returns a page of jq's output from byte `offset`, then any notes. It splits a value only if that exceeds a page. */
export function pageOfOutputs(jq: Jq, content: Buffer, { jq: filter = '', isJson, offset, maxBytes }: Query): string[] {
  const shown: string[] = [];
  let position = 0;
  let note: string | undefined;
  jq.run(filter, content, isJson, (json) => {
    const line = Buffer.from(textOfOutput(json));
    const start = position;
    position += line.length + 1;
    if (position <= offset) return true;
    const from = startOfCharacter(line, Math.max(0, offset - start));
    const room = offset + maxBytes - start;
    if (line.length <= room) return shown.push(line.toString('utf8', from)) > 0;
    if (shown.length > 0) {
      note = `The answer is cut after a whole output. For more, give the same filter with offset ${start}.`;
      return false;
    }
    let to = room;
    while (startOfCharacter(line, to) !== to) to--;
    shown.push(line.toString('utf8', from, to));
    note = `The answer is cut inside one output of ${line.length} bytes. Narrow the filter, or give it again with offset ${start + to}.`;
    return false;
  });
  if (shown.length === 0) return [offset > 0 ? 'There is nothing at that offset.' : NO_OUTPUT];
  const text = shown.join('\n');
  return [text || NO_OUTPUT, ...(note ? [note] : []), ...roundingNotes(text, content, filter)];
}

/**
 * Returns all of jq's output, then any notes. Several values over `maxBytes` become one array, which jq can query
 * later.
 */
export function allOutputs(jq: Jq, content: Buffer, { jq: filter = '', isJson, maxBytes }: Query): string[] {
  const outputs: string[] = [];
  let bytes = 0;
  jq.run(filter, content, isJson, (json) => {
    bytes += Buffer.byteLength(json) + 1;
    if (bytes > MAX_WHOLE_MIB * 2 ** 20) throw new Error(`Its outputs are over the limit of ${MAX_WHOLE_MIB} MiB.`);
    outputs.push(json);
    return true;
  });
  const lines = outputs.map(textOfOutput).join('\n');
  const text = outputs.length > 1 && Buffer.byteLength(lines) > maxBytes ? `[${outputs.join(',')}]` : lines;
  return [text || NO_OUTPUT, ...roundingNotes(text, content, filter)];
}

export function startOfCharacter(bytes: Uint8Array, at: number): number {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80 ? startOfCharacter(bytes, at + 1) : at;
}

function textOfOutput(json: string): string {
  return json.startsWith('"') ? JSON.parse(json) : json;
}

/** Warns of rounding. jq copies numbers exactly, but does its arithmetic in doubles. */
function roundingNotes(text: string, content: Buffer, filter: string): string[] {
  const large = text.match(LONG_INTEGER)?.filter((digits) => !Number.isSafeInteger(Number(digits)));
  if (!large?.length) return [];
  const given = new Set(`${filter} ${content.toString('latin1')}`.match(LONG_INTEGER));
  const computed = large.find((digits) => !given.has(digits));
  return computed
    ? [`${computed.slice(0, 40)} is not in the result, and may be rounded: jq's arithmetic is exact only up to 2^53.`]
    : [];
}
