import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { type FinishReason, type LanguageModel, streamText } from 'ai';
import { ToolError } from '../../core/errors.js';
import type { Prompt } from './budget.js';
import { baseUrlOf, type ModelSettings, OPENAI_URL } from './settings.js';

const MAX_ANSWER_LENGTH = 4 * 1024 * 1024;

export interface Request extends Prompt {
  readonly maxTokens: number;
  readonly temperature?: number;
  readonly signal: AbortSignal;
  /** Called for each thing that arrives, with any of the answer that it holds. */
  heard(text?: string): void;
}

export interface Completion {
  readonly text: string;
  readonly finishReason: FinishReason;
  /** 0 where the server doesn't say. */
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** One request, with no retry. It resolves only for an answer that the model finished. */
export async function complete(model: ModelSettings, request: Request, fetch: Fetch): Promise<Completion> {
  const over = new AbortController();
  const silence = setTimeout(
    () => over.abort(new Error(`It was silent for ${model.timeout / 1000} s.`)),
    model.timeout,
  );
  const abortSignal = AbortSignal.any([request.signal, over.signal]);
  try {
    const { fullStream } = streamText({
      model: connect(model, fetch),
      system: request.system || undefined,
      messages: request.messages.map(({ role, content }) => ({ role, content })),
      maxOutputTokens: request.maxTokens,
      temperature: request.temperature,
      maxRetries: 0,
      abortSignal,
      // The default prints the error, with the whole conversation.
      onError: () => {},
    });
    let text = '';
    for await (const part of fullStream) {
      silence.refresh();
      if (part.type === 'error') throw part.error;
      if (part.type === 'reasoning-delta') request.heard();
      if (part.type === 'text-delta') {
        text += part.text;
        if (text.length > MAX_ANSWER_LENGTH) throw new ToolError('TOO_LARGE', 'The answer is over the limit of 4 MiB.');
        request.heard(part.text);
      }
      if (part.type === 'finish' && part.rawFinishReason) {
        const { inputTokens = 0, outputTokens = 0 } = part.totalUsage;
        return { text, finishReason: part.finishReason, inputTokens, outputTokens };
      }
    }
    abortSignal.throwIfAborted();
    throw new Error('Its answer broke off.');
  } finally {
    clearTimeout(silence);
    over.abort();
  }
}

export type Fetch = typeof globalThis.fetch;

/** Address and key are always given, or a provider would take them from the environment. */
function connect(settings: ModelSettings, fetch: Fetch): LanguageModel {
  const { provider, apiKey = '', model } = settings;
  const baseURL = baseUrlOf(settings);
  if (provider === 'anthropic') return createAnthropic({ baseURL, apiKey, fetch })(model);
  return createOpenAICompatible({
    name: provider,
    baseURL,
    apiKey,
    fetch,
    includeUsage: true,
    // OpenAI's reasoning models refuse `max_tokens`, which is the only name that some other servers know.
    transformRequestBody: baseURL.startsWith(OPENAI_URL)
      ? ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens })
      : undefined,
  })(model);
}
