// The names that a role's patterns are matched against, for each kind of item.

import type { Entry } from '../catalogue/entry.js';
import { isReadOnly } from '../catalogue/hints.js';
import type { UnifiedToolDefinition } from '../definitions.js';
import { portableName, replaceUnportable } from '../names.js';
import { readingsOf, type Subject } from './policy.js';

/** Includes the original name, so that renaming a tool doesn't exempt it from a rule. */
export function toolSubject(source: string, entry: Entry, served: UnifiedToolDefinition): Subject {
  const names = [served.name, ...namesOf(source, entry)].flatMap((name) => [
    name,
    replaceUnportable(name),
    portableName(name),
  ]);
  return { source, names, isReadOnly: isReadOnly(served) };
}

export function promptSubject(source: string, entry: Entry): Subject {
  return { source, names: namesOf(source, entry) };
}

export function resourceSubject(source: string, entry: Entry, uri: string): Subject {
  return { source, names: namesOf(source, entry).slice(-1), addresses: readingsOf(uri) };
}

function namesOf(source: string, { definition: { name }, localName }: Entry): string[] {
  return localName === undefined ? [name] : [name, `${source}__${localName}`];
}
