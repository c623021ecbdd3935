import { randomUUID } from 'node:crypto';
import type { ToolResult } from '../../core/definitions.js';
import { parseOwnJson, stringifyJson } from '../../core/json.js';
import { parseExactly } from '../../core/json-text.js';
import { dataTextOf, isMoreThanText } from '../../core/result-data.js';
import type { Answer } from './messages.js';

const MARK = `${randomUUID()}:`;
const MAY_BE_INEXACT = new RegExp('[\\d.]'.repeat(16));

/**
 * An answer in the form that the sandbox reads. `mark` prefixes numbers sent as strings, and is empty if there are
 * none.
 */
export interface GuestAnswer {
  readonly form: Exclude<Answer['form'], 'mcp'>;
  readonly body: string;
  readonly mark: string;
}

export function dataOf({ form, body }: Pick<Answer, 'form' | 'body'>): GuestAnswer {
  if (form !== 'mcp' && form !== 'data') return marked(form, body);
  const outcome = { json: body, native: form === 'mcp' ? (parseOwnJson(body) as ToolResult) : undefined };
  if (isMoreThanText(outcome)) return marked('data', stringifyJson(outcome.native?.content));
  const { text, isJson } = dataTextOf(outcome);
  return marked(isJson ? 'data' : 'text', text);
}

function marked(form: GuestAnswer['form'], body: string): GuestAnswer {
  let mark = '';
  if (form === 'text' || !MAY_BE_INEXACT.test(body)) return { form, body, mark };
  const value = parseExactly(body, (digits) => {
    mark = MARK;
    return MARK + digits;
  });
  return { form, body: mark ? JSON.stringify(value) : body, mark };
}
