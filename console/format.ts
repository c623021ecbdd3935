import { shellQuote } from '../src/platform/shell';
import { stringify } from './json';
import type { Overview } from './types';

export const count = (value: number): string => value.toLocaleString('en');
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const clock = (at: number): string => new Date(at).toLocaleTimeString('en-GB');
export const pretty = (value: unknown): string => stringify(value, 2);
export const asText = (value: unknown): string => (typeof value === 'string' ? value : stringify(value));
export const toolLink = (name: string): string => `#/tools?${new URLSearchParams({ name })}`;

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Number(ms.toPrecision(ms < 1 ? 2 : 3))} ms`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The key stays out of the line, which is likely to be pasted somewhere. */
export function curl({ url, needsKey }: Overview, path: string, input?: unknown): string {
  const parts = [`curl -s ${shellQuote(url + path)}`];
  if (needsKey) parts.push('-H "Authorization: Bearer $TOOLYARD_KEY"');
  if (input !== undefined) parts.push(`-H 'Content-Type: application/json'`, `-d ${shellQuote(stringify(input))}`);
  return parts.join(' \\\n  ');
}
