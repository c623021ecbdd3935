// File arguments. They hold content and never a path, because callers must not read the gateway's disk.
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { shorten } from './keywords.js';
import type { Schemas } from './schemas.js';
import { listOf, objectOf, textOf } from './values.js';

export interface FileArgument {
  readonly text?: string;
  readonly base64?: string;
  readonly filename?: string;
  readonly contentType?: string;
}

const FILE_KEYS = new Set(['text', 'base64', 'filename', 'contentType']);
const MAX_FILE_DEPTH = 6;

export function fileSchema(description: unknown): JsonObject {
  return {
    type: 'object',
    description: `${shorten(textOf(description) ?? 'A file.')} Give its content as either \`text\` or \`base64\`.`,
    properties: {
      text: { type: 'string' },
      base64: { type: 'string' },
      filename: { type: 'string' },
      contentType: { type: 'string', pattern: '^[ -~]+$' },
    },
    additionalProperties: false,
  };
}

/** Replaces binary content in `field` with file arguments. Returns undefined if it has no binary content. */
export function withFiles(field: unknown, schemas: Schemas): JsonObject | undefined {
  const known = new Map<unknown, JsonObject | undefined>();
  const visit = (schema: unknown, depth: number, told?: unknown): JsonObject | undefined => {
    if (!known.has(schema) && depth <= MAX_FILE_DEPTH) {
      known.set(schema, undefined).set(schema, convert(objectOf(schema), depth, told));
    }
    return known.get(schema);
  };
  const convert = (schema: JsonObject, depth: number, told: unknown): JsonObject | undefined => {
    const { format, contentMediaType, contentEncoding, $ref, items, description = told } = schema;
    const inner = (child: unknown): JsonObject | undefined => visit(child, depth + 1, description);
    const isBinary = format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);
    const item = isBinary ? fileSchema(description) : items ? inner(items) : undefined;
    if (item) return items || schema.type === 'array' ? { type: 'array', items: item } : item;
    const choices = listOf(schema.anyOf);
    if (choices.some(inner)) return { anyOf: choices.map((choice) => inner(choice) ?? choice) };
    return [...(typeof $ref === 'string' ? [schemas.target($ref)] : []), ...listOf(schema.allOf)]
      .map(inner)
      .find(Boolean);
  };
  return visit(field, 0);
}

export function isFile(value: unknown): value is FileArgument {
  return isObject(value) && Object.keys(value).every((key) => FILE_KEYS.has(key));
}

export function bytesOf({ text, base64 }: FileArgument): Buffer {
  if (text !== undefined && base64 === undefined) return Buffer.from(text);
  if (text !== undefined || base64 === undefined) {
    throw new ToolError('INVALID_INPUT', "Give a file's content as either `text` or `base64`.");
  }
  // `Buffer.from` silently skips invalid characters, which would upload a corrupt file.
  if (/[^\w\s+/=-]|=[\w+/-]/.test(base64)) throw new ToolError('INVALID_INPUT', "A file's `base64` is not base64.");
  return Buffer.from(base64, 'base64');
}
