import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject, stringifyJson } from '../json.js';
import { valueOrThrow } from '../schema/schema.js';
import type { Members } from './argument-paths.js';

/** Fixes an argument and hides it, or limits it to a list. */
export type ArgumentRule = { value: unknown } | { oneOf: readonly unknown[] };
/** By an argument's name, or by a path with dots. */
export type ArgumentRules = Readonly<Record<string, ArgumentRule>>;

interface Step {
  readonly name: string;
  /** The sibling fields that the schema declares. */
  readonly among: Members;
  readonly isList: boolean;
  /** The rule applies only if the caller sends this field. */
  readonly isOptional: boolean;
}

/** A rule, with the path to its argument in one tool's input. */
export interface PlacedRule {
  readonly steps: readonly Step[];
  readonly rule: ArgumentRule;
}

interface Issue {
  readonly path: (string | number)[];
  readonly message: string;
}

/**
 * A wildcard rule may match a tool that lacks the argument. The rule then adds no argument, but still applies if the
 * caller sends it.
 */
export function placeRules(rules: ArgumentRules, members: Members): PlacedRule[] {
  return Object.entries(rules).flatMap(([key, rule]) => {
    const place = (names: string[], optionalSteps: number): PlacedRule => {
      let next = members;
      const steps = names.map((name, index) => {
        const among = next;
        next = among.of(name);
        return { name, among, isList: next.isList, isOptional: index < optionalSteps };
      });
      return { steps, rule };
    };
    const found = members.find(key);
    if (found?.length === 1) return [place(found, 0)];
    const asName = place([key], members.takesAny ? 0 : 1);
    if (found) return [place(found, 0), asName];
    return key.includes('.') ? [asName, place(key.split('.'), members.takesAny ? 1 : Infinity)] : [asName];
  });
}

/** Applies the first of the `choices` whose rules the input satisfies, or throws. */
export function guardInput(given: unknown, choices: readonly (readonly PlacedRule[])[]): unknown {
  const refusals: Issue[][] = [];
  for (const rules of choices) {
    const issues: Issue[] = [];
    let value: unknown = isObject(given) ? given : {};
    for (const { steps, rule } of rules) {
      if ('value' in rule) value = edit(value, steps, () => structuredClone(rule.value), []);
    }
    // Every rule checks the final input, so that no rule can undo another.
    for (const { steps, rule } of rules) {
      const judge = (held: unknown, path: Issue['path']): unknown => {
        if (!allows(rule, held)) issues.push({ path, message: demandOf(rule) });
        return held;
      };
      value = edit(value, steps, judge, issues);
    }
    if (!isObject(given)) issues.push({ path: [], message: 'must be an object' });
    if (issues.length === 0) return value;
    refusals.push(issues);
  }
  const [issues = []] = refusals.sort((a, b) => a.length - b.length);
  const hint = choices.length > 1 ? '. The arguments must all fit one of your roles.' : '';
  return valueOrThrow({ issues }, 'INVALID_INPUT', 'Invalid input', hint);
}

/** Guarded input, with each value that a rule has fixed replaced. `undefined` removes it. */
export function replaceFixed(
  input: unknown,
  rules: readonly PlacedRule[],
  replace: (value: unknown) => unknown,
): unknown {
  return rules.reduce((value, { steps, rule }) => {
    if (!('value' in rule)) return value;
    // The rule may belong to a role that the call didn't use. It must then change nothing.
    let isFixed = false;
    const change = (held: unknown): unknown => {
      if (!allows(rule, held)) return held;
      isFixed = true;
      return replace(held);
    };
    const changed = edit(value, steps, change, []);
    return isFixed ? changed : value;
  }, input);
}

/** A copy of `value` with `change` applied at the end of `steps`, in each item of any list on the way. */
function edit(
  value: unknown,
  steps: readonly Step[],
  change: (held: unknown, path: Issue['path']) => unknown,
  issues: Issue[],
  path: Issue['path'] = [],
): unknown {
  const [step, ...rest] = steps;
  if (!step) return change(value, path);
  if (Array.isArray(value) && value.length > 0) {
    return value.map((item, index) => edit(item, steps, change, issues, [...path, index]));
  }
  if (!isObject(value)) {
    // An empty list is refused: many tools read it as "all".
    const message = Array.isArray(value) ? 'must have at least one item' : 'must be an object';
    if (!step.isOptional) issues.push({ path, message });
    return value;
  }
  const { name, among, isList, isOptional } = step;
  // Some servers read names in any case, and would take `Owner` for `owner`.
  const folded = foldCase(name);
  const kept = Object.entries(value).filter(
    ([key]) => key === name || among.declared.has(key) || foldCase(key) !== folded,
  );
  const copy: JsonObject = Object.fromEntries(kept);
  const isSent = Object.hasOwn(value, name);
  if (isOptional && !isSent) return copy;
  const held = isSent ? value[name] : undefined;
  const inner = rest[0]?.isOptional === false ? (held ?? (isList ? [] : {})) : held;
  const changed = edit(inner, rest, change, issues, [...path, name]);
  if (changed !== undefined) return { ...copy, [name]: changed };
  delete copy[name];
  return copy;
}

function allows(rule: ArgumentRule, value: unknown): boolean {
  if ('value' in rule) return isDeepStrictEqual(rule.value, value);
  const isListed = (item: unknown): boolean => isAmong(item, rule.oneOf);
  return isListed(value) || (Array.isArray(value) && value.length > 0 && value.every(isListed));
}

export function isAmong(value: unknown, values: readonly unknown[]): boolean {
  return values.some((allowed) => isDeepStrictEqual(allowed, value));
}

function demandOf(rule: ArgumentRule): string {
  return 'value' in rule ? 'has guards that contradict each other' : `must be one of ${stringifyJson(rule.oneOf)}`;
}

function foldCase(name: string): string {
  return name.toUpperCase().toLowerCase();
}
