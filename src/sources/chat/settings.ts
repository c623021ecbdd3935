import { z } from 'zod';
import { duration, httpUrl, section, timeout } from '../../platform/config/fields.js';

export const OPENAI_URL = 'https://api.openai.com/v1';
export const OLLAMA_URL = 'http://127.0.0.1:11434/v1';
const DEFAULT_URLS = { openai: OPENAI_URL, anthropic: 'https://api.anthropic.com/v1', ollama: OLLAMA_URL };

const model = section({
  provider: z
    .enum(['openai', 'anthropic', 'ollama'])
    .default('openai')
    .describe('`openai` is any server with that API.'),
  baseUrl: httpUrl.optional().describe("Usually ends in /v1. The provider's own by default."),
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]*$/, 'A key is one word of ASCII characters.')
    .optional(),
  model: z.string().trim().min(1).describe('The name that the server knows it by.'),
  maxTokens: z
    .int()
    .positive()
    .default(4096)
    .describe('The longest answer, with any reasoning. A call may ask for less.'),
  timeout: timeout.prefault('45s').describe('How long it may be silent before the next model takes over.'),
  price: section({ input: z.number().nonnegative(), output: z.number().nonnegative() })
    .optional()
    .describe('For a million tokens.'),
}).refine(
  ({ provider, baseUrl, apiKey }) => baseUrl || apiKey || provider === 'ollama',
  'Set `apiKey`, or `baseUrl` for a server of your own.',
);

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
  return baseUrl ?? DEFAULT_URLS[provider];
}

/** Identifies a model. This is stored with conversations, so it omits the query string, which may hold a key. */
export function nameOf({ provider, baseUrl = '', model }: ModelSettings): string {
  return `${provider} ${baseUrl.replace(/\?.*/, '')} ${model}`;
}

/** Azure's older APIs, which have an `api-version`, expect the key in the `api-key` header. */
export function azureHeaders({ baseUrl, apiKey }: ModelSettings): Record<string, string> {
  return baseUrl && apiKey && new URL(baseUrl).searchParams.has('api-version') ? { 'api-key': apiKey } : {};
}
