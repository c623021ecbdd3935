// How much of each tool a search shows.
import { isReadOnly } from '../../core/catalogue/hints.js';
import { resultSchemaOf, type Tool } from '../../core/catalogue/tool.js';
import type { JsonObject } from '../../core/json.js';
import { mendSchema } from '../../core/schema/mending.js';
import { TypeWriter } from '../../core/schema/typescript.js';
import { headOf } from '../../core/text.js';

interface Budgets {
  readonly input: number;
  readonly result?: number;
}

/** Signature lengths in characters for the top hits. Higher hits get more, as they are more likely to be called. */
const BUDGETS: readonly Budgets[] = [{ input: 360, result: 150 }, { input: 220, result: 70 }, { input: 220 }];
/** The next few hits include their signature if it is short, because that can save a call to `tools.describe`. */
const SHORT_SIGNATURE = { hits: 6, length: 80, budgets: { input: 220 } };
/** Description lengths in bytes, for the top hits and for the rest. */
const SUMMARY_LENGTH = 100;
const LABEL_LENGTH = 40;
/** Each required argument adds this much to the budget, so that required arguments are not truncated. */
const REQUIRED_BUDGET = 16;
const MAX_INPUT_BUDGET = 1000;

/** The top hits get enough detail to call the tool. The rest get only enough to choose between them. */
export function compactTool(tool: Tool, name: string, rank: number): JsonObject {
  const { definition } = tool;
  const budgets = BUDGETS[rank];
  const description = summaryOf(definition.description, budgets ? SUMMARY_LENGTH : LABEL_LENGTH);
  if (rank >= SHORT_SIGNATURE.hits) return { name, description };
  const signature = signatureOf(tool, budgets ?? SHORT_SIGNATURE.budgets);
  if (!budgets && signature.length > SHORT_SIGNATURE.length) return { name, description };
  return { name, description, ...(isReadOnly(definition) && { readOnly: true }), signature };
}

export function wholeTool(tool: Tool, name: string): JsonObject {
  const { definition, input } = tool;
  const whole = { description: definition.description, readOnly: isReadOnly(definition) };
  return { ...compactTool(tool, name, 0), ...whole, inputSchema: mendSchema(input.json) };
}

function signatureOf(tool: Tool, budgets: Budgets): string {
  const { json } = tool.input;
  const required = Array.isArray(json.required) ? json.required.length : 0;
  const writer = new TypeWriter();
  const input = writer.add(json, { budget: Math.min(budgets.input + required * REQUIRED_BUDGET, MAX_INPUT_BUDGET) });
  const { result: budget = 0 } = budgets;
  const schema = budget > 0 ? resultSchemaOf(tool) : undefined;
  const result = schema && writer.add(schema, { budget });
  const line = [`(${input()})${result ? `=>${result()}` : ''}`, ...writer.declarations()].join(';');
  // Prefer single quotes, because the response is JSON and each double quote would need a backslash.
  return line.replace(/"(?:[^"\\]|\\.)*"/g, (text) => (/['\\]/.test(text) ? text : `'${text.slice(1, -1)}'`));
}

/** The first line or sentence, cut after a word. */
function summaryOf(description: string, bytes: number): string {
  const [first = ''] = headOf(description.trim(), bytes * 4).split(
    /[\r\n]\s*\n|\n(?![ \t]*[a-z])|(?<!\.\w)\.\s+(?=[A-Z])|。/,
    1,
  );
  const summary = first.replace(/\s+/g, ' ').trim().replace(/\.$/, '');
  const head = headOf(summary, bytes);
  return head === summary ? summary : `${head.replace(/ \S{0,20}$/, '')}…`;
}
