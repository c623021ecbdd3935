import { z } from 'zod';
import { duration, httpUrl, section, timeout } from '../../platform/config/fields.js';

export const OPENAI_URL = 'https://api.openai.com/v1';
const ANTHROPIC_URL = 'https://api.anthropic.com/v1';

const model = section({
  provider: z.enum(['openai', 'anthropic']).default('openai').describe('`openai` is any server with that API.'),
  baseUrl: httpUrl.optional().describe("Usually ends in /v1. The provider's own by default."),
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]*$/, 'A key is one word of ASCII characters.')
    .optional(),
  model: z.string().trim().min(1).describe('The name that the server knows it by.'),
  maxTokens: z.int().positive().default(4096).describe('The longest answer. A call may ask for less.'),
  timeout: timeout.prefault('45s').describe('How long it may be silent before the next model takes over.'),
  price: section({ input: z.number().nonnegative(), output: z.number().nonnegative() })
    .optional()
    .describe('For a million tokens.'),
}).refine(({ baseUrl, apiKey }) => baseUrl || apiKey, 'Set `apiKey`, or `baseUrl` for a server of your own.');

export const chatSettings = section({
  models: z.array(model).default([]).describe('Tried in order.'),
  contextTokens: z.int().min(1000).default(8000).describe('The most that one request sends to a model.'),
  maxBytes: z
    .int()
    .positive()
    .default(256 * 1024 ** 2)
    .describe("Once a caller's conversations hold this much, further turns are refused."),
  keep: duration.optional().describe('A conversation with no turn for this long is deleted. By default, none is.'),
}).describe('Conversations with language models.');

export type ChatSettings = z.output<typeof chatSettings>;
export type ModelSettings = z.output<typeof model>;

export function baseUrlOf({ baseUrl, provider }: ModelSettings): string {
  return baseUrl ?? (provider === 'anthropic' ? ANTHROPIC_URL : OPENAI_URL);
}
