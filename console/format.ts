import { shellQuote } from '../src/platform/shell';
import { stringify } from './json';
import type { Overview } from './types';

export const count = (value: number): string => value.toLocaleString('en');
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const clock = (at: number): string => new Date(at).toLocaleTimeString('en-GB');
export const dateAndTime = (at: number | string): string =>
  new Date(at).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
/** Only these URLs become links, because a `javascript:` link would run code in the console. */
export const isWebUrl = (url: string): boolean => /^https?:\/\//i.test(url);
export const pretty = (value: unknown): string => stringify(value, 2);
export const asText = (value: unknown): string => (typeof value === 'string' ? value : stringify(value));
export const toolLink = (name: string): string => `#/tools?${new URLSearchParams({ name })}`;

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Number(ms.toPrecision(ms < 1 ? 2 : 3))} ms`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The command omits the key, because it is likely to be pasted elsewhere. */
export function curl({ url, needsKey }: Overview, path: string, input?: unknown): string {
  const parts = [`curl -s ${shellQuote(url + path)}`];
  if (needsKey) parts.push('-H "Authorization: Bearer $TOOLYARD_KEY"');
  if (input !== undefined) parts.push(`-H 'Content-Type: application/json'`, `-d ${shellQuote(stringify(input))}`);
  return parts.join(' \\\n  ');
}
