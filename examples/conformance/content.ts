import type { ToolResult } from 'toolyard';

export const text = (text: string) => ({ type: 'text', text }) as const;

export const say = (words: string): ToolResult => ({ content: [text(words)] });

export const embedded = (uri: string, text: string) =>
  ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text } }) as const;

/** One grey pixel. */
export const IMAGE = {
  type: 'image',
  mimeType: 'image/png',
  data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==',
} as const;

/** Two samples of silence. */
export const AUDIO = {
  type: 'audio',
  mimeType: 'audio/wav',
  data: 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==',
} as const;

/** A form with one required field. */
export function form(field: string, schema: { type: 'string' } | { type: 'boolean' } = { type: 'string' }) {
  return {
    message: `Fill in "${field}".`,
    requestedSchema: { type: 'object' as const, properties: { [field]: schema }, required: [field] },
  };
}
