import type { CallTraits, LoggedCall } from '../../platform/call-log.js';

/** A row is six traits (as indexes into the list of strings), a count, and a total duration in microseconds. */
const ROW_LENGTH = 8;

/** Groups and counts entries by their traits. Reading this summary is much faster than reading the entries. */
export function tallyOf(entries: readonly LoggedCall[]): string {
  const places = new Map<string | undefined, number>([[undefined, -1]]);
  const rows = new Map<string, { traits: number[]; count: number; ms: number }>();
  for (const { kind, caller, name, source, outcome, parentId, duration } of entries) {
    const traits = [kind, caller, name, source, outcome, parentId].map((text) => {
      if (!places.has(text)) places.set(text, places.size - 1);
      return places.get(text) as number;
    });
    const key = traits.join();
    const row = rows.get(key) ?? { traits, count: 0, ms: 0 };
    rows.set(key, row);
    row.count++;
    row.ms += duration ?? 0;
  }
  const numbers = [...rows.values()].flatMap(({ traits, count, ms }) => [...traits, count, Math.round(ms * 1000)]);
  return JSON.stringify([[...places.keys()].slice(1), numbers]);
}

export function readTally(tally: string, visit: (traits: CallTraits, totalMs: number, count: number) => void): void {
  const [texts, numbers]: [string[], number[]] = JSON.parse(tally);
  const textAt = (index: number): string | undefined => {
    const place = numbers[index] as number;
    return place < 0 ? undefined : texts[place];
  };
  for (let at = 0; at < numbers.length; at += ROW_LENGTH) {
    const traits = {
      kind: textAt(at),
      caller: textAt(at + 1),
      name: textAt(at + 2),
      source: textAt(at + 3),
      outcome: textAt(at + 4),
      parentId: textAt(at + 5),
    };
    visit(traits as CallTraits, (numbers[at + 7] as number) / 1000, numbers[at + 6] as number);
  }
}
