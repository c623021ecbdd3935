import { existsSync } from 'node:fs';

/** The command as the user must type it: a project's own copy is not on PATH. */
export const COMMAND = existsSync('node_modules/.bin/toolyard') ? 'npx toolyard' : 'toolyard';

/** Removes control characters, so that untrusted text can't control the terminal or forge a line. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' ');
}

export function countOf(tools: number): string {
  return `${tools} ${tools === 1 ? 'tool' : 'tools'}`;
}

/** Long enough for most sources to start, so that the count of tools is complete. */
export const COUNT_WAIT_MS = 1000;

export function noteOnStarting(sources: readonly string[]): string {
  return sources.length > 0 ? ` More will come from sources that are still starting: ${sources.join(', ')}.` : '';
}
