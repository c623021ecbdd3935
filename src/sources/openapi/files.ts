// A file in an argument. It comes as content, never as a path: a caller may not read the gateway's disk.
import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { shorten } from './keywords.js';
import { textOf } from './values.js';

export interface FileArgument {
  readonly text?: string;
  readonly base64?: string;
  readonly filename?: string;
  readonly contentType?: string;
}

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

export function bytesOf({ text, base64 }: FileArgument): Buffer {
  if (text !== undefined && base64 === undefined) return Buffer.from(text);
  if (text !== undefined || base64 === undefined) {
    throw new ToolError('INVALID_INPUT', "Give a file's content as either `text` or `base64`.");
  }
  // `Buffer.from` would skip what it can't read, and send a damaged file.
  if (/[^\w\s+/=-]|=[\w+/-]/.test(base64)) throw new ToolError('INVALID_INPUT', "A file's `base64` is not base64.");
  return Buffer.from(base64, 'base64');
}
