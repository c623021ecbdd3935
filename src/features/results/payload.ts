import { isDeepStrictEqual } from 'node:util';
import type { ToolResult } from '../../core/definitions.js';
import { isObject, parseJson, stringifyJson } from '../../core/json.js';
import type { ContentBlock } from '../../core/mcp-types.js';
import type { Outcome } from '../../core/outcome.js';
import { jsonIn } from '../../core/result-data.js';

/** A result, split into the text to store and the `rest`, such as images, which stays in the response. */
export interface Payload {
  readonly text: string;
  /** The parsed `text`, if it is JSON. */
  readonly data: unknown;
  readonly rest: ToolResult;
}

/** Returns undefined for a small result. Data that MCP repeats as text and as structured content counts only once. */
export function payloadOver(inlineBytes: number, outcome: Outcome): Payload | undefined {
  const text = storedTextOf(outcome);
  return Buffer.byteLength(text) > inlineBytes ? payloadOf(outcome, text) : undefined;
}

export function payloadOf(outcome: Outcome, text = storedTextOf(outcome)): Payload {
  const { result, native } = outcome;
  const content = native?.content ?? [];
  const rest = {
    content: content.filter(staysInline),
    ...(!result.success && { isError: true }),
    _meta: native?._meta,
  };
  return { text, data: jsonIn(text), rest };
}

function storedTextOf({ native, json }: Outcome): string {
  return native ? bulkOf(native) : json.startsWith('"') ? (parseJson(json) as string) : json;
}

function staysInline(block: ContentBlock): boolean {
  return block.type === 'image' || block.type === 'audio' || (block.type === 'resource' && 'blob' in block.resource);
}

function bulkOf({ content, structuredContent }: ToolResult): string {
  const blocks = content.filter((block) => !staysInline(block));
  const [first] = blocks;
  if (!first) return structuredContent === undefined ? '' : stringifyJson(structuredContent);
  if (blocks.length === 1 && first.type === 'text' && addsNothing(structuredContent, first.text)) return first.text;
  return stringifyJson({ content: blocks, structuredContent });
}

/** Structured content often just repeats the text, either parsed or wrapped in an object with one key. */
function addsNothing(structured: unknown, text: string): boolean {
  if (structured === undefined) return true;
  const values = isObject(structured) ? Object.values(structured) : [];
  return (values.length === 1 && values[0] === text) || isDeepStrictEqual(structured, jsonIn(text));
}
