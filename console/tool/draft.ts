// A draft is the state of a form while it is being edited. This file converts between drafts and tool inputs.
import { isExactNumber } from '../../src/core/json-text.js';
import { asText, isRecord } from '../format';
import { parse, stringify } from '../json';
import type { Schema } from '../types';
import { choicesOf, type Shape, shapeOf, type Variant } from './shape';

/** An empty string means that the field is omitted from the input. */
export type Draft = string | Draft[] | Group;

export interface Group {
  variant: number;
  members: Map<string, Draft>;
}

export const NULL = 'null';
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

export const variantsOf = (shape: Shape): Variant[] => (shape.kind === 'group' ? shape.variants : []);
export const itemsOf = (shape: Shape): Schema => (shape.kind === 'list' ? shape.items : {});
export const pathTo = (path: string, name: string): string => (path ? `${path}.${name}` : name);
export const memberOf = (variant: Variant | undefined, name: string): Schema => ({ ...variant?.properties[name] });

/** Keeps the values from `last` for members that both variants share, and fills in members with only one choice. */
export function newGroup(shape: Shape, variant = 0, last?: Group): Group {
  const { properties = {}, required = [] } = variantsOf(shape)[variant] ?? {};
  const members = new Map<string, Draft>();
  for (const [name, member] of Object.entries(properties)) {
    const choices = choicesOf(member);
    const isSame = last && stringify(member) === stringify(variantsOf(shape)[last.variant]?.properties[name]);
    if (choices?.length === 1 && required.includes(name)) members.set(name, stringify(choices[0]));
    else if (isSame) members.set(name, last.members.get(name) ?? '');
  }
  return { variant, members };
}

function readText(shape: Shape, text: string, path: string): unknown {
  if (shape.nullable && text === NULL) return null;
  if (shape.kind === 'text') return text;
  if (shape.kind === 'number' && !NUMBER.test(text.trim()))
    throw new Error(`“${path}” must be a number such as 1500 or 1.5, with no comma.`);
  try {
    return parse(text);
  } catch {
    throw new Error(`“${path}” must be JSON. Put text in double quotes.`);
  }
}

export function toInput(root: Schema, draft: Draft, schema = root, path = ''): unknown {
  const shape = shapeOf(schema, root);
  if (typeof draft === 'string') return readText(shape, draft, path);
  if (Array.isArray(draft)) {
    return draft.map((item, index) => {
      const itemPath = `${path}[${index}]`;
      if (item === '') throw new Error(`“${itemPath}” is empty. Fill it in or remove it.`);
      return toInput(root, item, itemsOf(shape), itemPath);
    });
  }
  const variant = variantsOf(shape)[draft.variant];
  return Object.fromEntries(
    [...draft.members]
      .filter(([, member]) => member !== '')
      .map(([name, member]) => [name, toInput(root, member, memberOf(variant, name), pathTo(path, name))]),
  );
}

function fits({ properties }: Variant, value: Record<string, unknown>): boolean {
  return Object.entries(value).every(
    ([name, member]) => properties[name] && (choicesOf(properties[name])?.includes(member) ?? true),
  );
}

function draftOf(root: Schema, value: unknown, schema: Schema): Draft {
  const shape = shapeOf(schema, root);
  if (shape.kind === 'list' && Array.isArray(value)) return value.map((item) => draftOf(root, item, shape.items));
  if (shape.kind === 'group' && isRecord(value) && !isExactNumber(value)) {
    const variant = Math.max(
      0,
      shape.variants.findIndex((candidate) => fits(candidate, value)),
    );
    const members = Object.entries(value).map(([name, member]): [string, Draft] => [
      name,
      draftOf(root, member, memberOf(shape.variants[variant], name)),
    ]);
    return { variant, members: new Map(members) };
  }
  const text = shape.kind === 'text' ? asText(value) : stringify(value);
  if (shape.kind === 'choice' && !shape.choices.some((choice) => stringify(choice) === text)) return '';
  return text;
}

/** Returns `undefined` if the form can't represent the input exactly, as with an empty string. */
export function toDraft(root: Schema, input: unknown): Draft | undefined {
  try {
    const draft = draftOf(root, input, root);
    return isRecord(input) && stringify(toInput(root, draft)) === stringify(input) ? draft : undefined;
  } catch {
    return undefined;
  }
}

export const emptyDraft = (root: Schema): Draft => newGroup(shapeOf(root, root));
