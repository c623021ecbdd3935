import type { z } from 'zod';
import { type KeyPath, valueAt } from './document.js';

type Issue = z.core.$ZodIssue;

/** Matches a comma outside the braces of a glob such as `*.{js,ts}`. */
const SEVERAL_VALUES = /^[^{]*,|\}[^{}]*,/;

/**
 * Converts a value that has the wrong type only because of how it was written: `port: ${PORT}` is a string,
 * `key: 1.10` is a number, a single path is not a list, and an empty key is null. Returns whether it changed anything.
 */
export function mend(settings: unknown, issue: Issue, asTyped: unknown): boolean {
  const { path } = issue;
  const parent = valueAt(settings, path.slice(0, -1)) as Record<PropertyKey, unknown> | undefined;
  const key = path.at(-1);
  if (key === undefined || !parent) return false;
  const value = parent[key];

  if (value === null) {
    if (issue.code !== 'invalid_type' || Array.isArray(parent)) return false;
    if (issue.expected === 'object') parent[key] = {};
    else delete parent[key];
    return true;
  }
  const forms = issue.code === 'invalid_union' ? issue.errors.flat() : [issue];
  const meant = forms.map((form) => convert(value, typeWanted(form), asTyped, path)).find((it) => it !== undefined);
  if (meant !== undefined) parent[key] = meant;
  return meant !== undefined;
}

function typeWanted(issue: Issue): string | undefined {
  if (issue.code === 'invalid_value') return issue.values.includes(false) ? 'boolean' : undefined;
  return issue.code === 'invalid_type' ? issue.expected : undefined;
}

function convert(value: unknown, type: string | undefined, asTyped: unknown, path: KeyPath): unknown {
  if (typeof value === 'number' || typeof value === 'boolean') {
    const text = String(valueAt(asTyped, path) ?? value);
    return type === 'string' ? text : type === 'array' && typeof value === 'number' ? [text] : undefined;
  }
  const text = typeof value === 'string' ? value.trim() : '';
  if (type === 'number') return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
  if (type === 'boolean') return booleanIn(text);
  // Do not wrap `deny: a, b` as the single name "a, b", which would deny neither.
  return type === 'array' && text && !SEVERAL_VALUES.test(text) ? [value] : undefined;
}

export function booleanIn(value: unknown): boolean | undefined {
  const text = String(value).toLowerCase();
  return text === 'true' || text === 'false' ? text === 'true' : undefined;
}
