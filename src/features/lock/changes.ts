import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../core/json.js';
import { escapeHidden } from '../../core/text.js';
import type { Change, Difference } from './report.js';
import { isPersonal, type Snapshot } from './snapshot.js';

/** A personal item never counts as removed, because it is also missing whenever its viewers aren't connected. */
export function changesBetween(source: string, before: Snapshot | undefined, after: Snapshot): Change[] {
  return [...new Set([...(before?.keys() ?? []), ...after.keys()])].sort().flatMap((label): Change[] => {
    const [old, now] = [before?.get(label), after.get(label)];
    if (isPersonal(label) ? old : isDeepStrictEqual(old, now)) return [];
    const kind = old && now ? 'changed' : now ? 'added' : 'removed';
    return [{ source, item: escapeHidden(label), kind, differences: differencesOf(old ?? {}, now ?? {}, []) }];
  });
}

function differencesOf(before: unknown, after: unknown, path: string[]): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isObject(before) || !isObject(after)) {
    const textOf = (value: unknown): string | undefined =>
      value === undefined ? undefined : escapeHidden(JSON.stringify(value));
    return [{ path: escapeHidden(path.join('.')), before: textOf(before), after: textOf(after) }];
  }
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const keys = [...new Set([...old.keys(), ...now.keys()])].sort();
  return keys.flatMap((key) => differencesOf(old.get(key), now.get(key), [...path, key]));
}
