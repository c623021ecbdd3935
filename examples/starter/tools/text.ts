// Tools that compute exactly what a model can only estimate.
import { hash } from 'node:crypto';
import { defineTool } from 'toolyard';
import { z } from 'zod';

export const count = defineTool({
  name: 'text.count',
  description: 'Counts the characters, words, lines and UTF-8 bytes of a short text.',
  category: 'text',
  inputSchema: z.object({ text: z.string().max(20_000) }),
  outputSchema: z.object({ characters: z.int(), words: z.int(), lines: z.int(), bytes: z.int() }),
  annotations: { readOnlyHint: true, openWorldHint: false },
  metadata: { examples: [{ input: { text: 'How long is this?' } }] },
  handler: ({ text }) => ({
    success: true,
    data: {
      characters: countSegments(text, 'grapheme'),
      words: countSegments(text, 'word'),
      lines: text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0,
      bytes: Buffer.byteLength(text),
    },
  }),
});

export const checksum = defineTool({
  name: 'text.checksum',
  description: "Gives the checksum of a text's UTF-8 bytes, in hexadecimal.",
  category: 'text',
  inputSchema: z.object({ text: z.string(), algorithm: z.enum(['sha256', 'sha512', 'sha1', 'md5']).default('sha256') }),
  outputSchema: z.object({ checksum: z.string() }),
  annotations: { readOnlyHint: true, openWorldHint: false },
  metadata: { examples: [{ input: { text: 'abc' } }] },
  handler: ({ text, algorithm }) => ({ success: true, data: { checksum: hash(algorithm, text) } }),
});

function countSegments(text: string, granularity: 'grapheme' | 'word'): number {
  let total = 0;
  for (const { isWordLike } of new Intl.Segmenter('en', { granularity }).segment(text)) {
    if (isWordLike !== false) total++;
  }
  return total;
}
