import type { Members } from '../access/argument-paths.js';
import type { Policy } from '../access/policy.js';
import { toolSubject } from '../access/subjects.js';
import type { UnifiedToolDefinition } from '../definitions.js';
import { didYouMean } from '../names.js';
import type { Entry } from './entry.js';
import type { OverrideRule } from './overrides.js';
import { argumentsOf, type Tool } from './tool.js';

/**
 * A guard on an argument that none of the matching tools has. It is probably a typo that leaves the real argument
 * unguarded.
 */
export interface StrayGuard {
  /** Unset for a guard in `overrides`. */
  readonly role: string | undefined;
  readonly pattern: string;
  readonly argument: string;
  /** Names the nearest argument, if any is close. */
  readonly suggestion: string | undefined;
  /** The arguments that the tools do have. */
  readonly known: readonly string[];
  /** The tools that refuse calls because of it. */
  readonly refused: readonly Tool[];
}

/** A tool that an override removes, or a feature holds back. Rules may still name it. */
export interface SwitchedOff {
  readonly source: string;
  readonly entry: Entry;
  readonly original: UnifiedToolDefinition;
}

interface RuledTools {
  readonly overrides: readonly OverrideRule[];
  readonly policy?: Policy;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly switchedOff: readonly SwitchedOff[];
}

export function strayGuards(catalogue: RuledTools): StrayGuard[] {
  const rules = [...catalogue.overrides, ...(catalogue.policy?.guards ?? [])];
  return rules.flatMap((rule) => (rule.settings.arguments ? straysOf(rule, catalogue) : []));
}

function straysOf(rule: OverrideRule & { role?: string }, { tools, switchedOff }: RuledTools): StrayGuard[] {
  const { role, pattern, settings } = rule;
  // A guard always holds for a tool that takes any argument.
  const ruled = [...tools.values()]
    .filter(({ rules, roleGuards }) => [...rules, ...roleGuards].includes(rule))
    .map((tool) => ({ tool, members: argumentsOf(tool.original) }))
    .filter(({ members }) => !members.takesAny);
  if (ruled.length === 0) return [];
  const all: Members[] = ruled.map(({ members }) => members);
  for (const { source, entry, original } of switchedOff) {
    const names = role === undefined ? [original.name] : toolSubject(source, entry, original).names;
    try {
      if (names.some(rule.matches)) all.push(argumentsOf(original));
    } catch {
      // A tool may be switched off because its schema is broken.
    }
  }
  return Object.keys(settings.arguments ?? {})
    .filter((argument) => !all.some((members) => members.find(argument)))
    .map((argument) => {
      // A pattern such as `*` may be meant for a source that is down, which must not stop the others.
      const refused = ruled.filter(
        ({ members }) => !pattern.startsWith('*') || didYouMean(argument, members.keysNear(argument)),
      );
      const known = new Set(all.flatMap((members) => members.keysNear(argument)));
      const suggestion = didYouMean(argument, known);
      return { role, pattern, argument, suggestion, known: [...known], refused: refused.map(({ tool }) => tool) };
    });
}
