import { APICallError } from 'ai';
import { ToolError } from '../../core/errors.js';
import type { Ending, Fetch, ModelRequest, Part } from './model-request.js';
import { isFromOllama, streamFromOllama } from './ollama.js';
import { type Api, streamFromProvider } from './providers.js';
import { baseUrlOf, type ModelSettings, nameOf, OLLAMA_URL, OPENAI_URL } from './settings.js';

const MAX_ANSWER_LENGTH = 4 * 1024 * 1024;

export interface CompletionRequest extends Omit<ModelRequest, 'model' | 'contextTokens' | 'fetch'> {
  /** Called whenever data arrives, with any answer text that it contains. */
  onActivity(text?: string): void;
}

export interface Completion extends Ending {
  readonly text: string;
}

type Dialect = Api | 'ollama';

/** Sends requests to models, and remembers which API dialect each server needs. */
export class ModelClient {
  readonly #dialects = new Map<string, Dialect>();

  constructor(private readonly fetch: Fetch) {}

  /** Resolves only for an answer that the model finished. A failure is not retried. */
  async complete(model: ModelSettings, request: CompletionRequest, contextTokens: number): Promise<Completion> {
    const over = new AbortController();
    const silence = setTimeout(
      () => over.abort(new Error(`It was silent for ${model.timeout / 1000} s.`)),
      model.timeout,
    );
    const signal = AbortSignal.any([request.signal, over.signal]);
    const fetch = watched(this.fetch, () => {
      silence.refresh();
      request.onActivity();
    });
    try {
      let text = '';
      for await (const part of this.#stream({ ...request, model, contextTokens, signal, fetch })) {
        if (typeof part !== 'string') return { ...part, text };
        text += part;
        if (text.length > MAX_ANSWER_LENGTH) throw new ToolError('TOO_LARGE', 'The answer is over the limit of 4 MiB.');
        request.onActivity(part);
      }
      signal.throwIfAborted();
      throw new Error('Its answer broke off.');
    } finally {
      clearTimeout(silence);
      over.abort();
    }
  }

  /** Repeats the request if the server needs another dialect. That always shows before any text arrives. */
  async *#stream(request: ModelRequest): AsyncGenerator<Part> {
    const name = nameOf(request.model);
    const dialect = this.#dialects.get(name) ?? expectedDialect(request.model);
    if (dialect === 'ollama') return yield* streamFromOllama(request);
    if (dialect !== 'max_tokens') return yield* streamFromProvider(request, dialect);
    try {
      const isOllama = yield* streamFromProvider(request, dialect, (event) => isFromOllama(event, request));
      if (!isOllama) return;
      this.#dialects.set(name, 'ollama');
    } catch (thrown) {
      if (!asksForCompletionTokens(thrown)) throw thrown;
      this.#dialects.set(name, 'max_completion_tokens');
    }
    yield* this.#stream(request);
  }
}

function expectedDialect(model: ModelSettings): Dialect {
  if (model.provider !== 'openai') return model.provider;
  const { origin, port } = new URL(baseUrlOf(model));
  if (port === new URL(OLLAMA_URL).port) return 'ollama';
  return origin === new URL(OPENAI_URL).origin ? 'max_completion_tokens' : 'max_tokens';
}

/**
 * OpenAI's reasoning models reject `max_tokens`, but some other servers accept nothing else. We detect this from the
 * error, because an Azure deployment or a proxy's alias can have any model name.
 */
function asksForCompletionTokens(thrown: unknown): boolean {
  return (
    APICallError.isInstance(thrown) &&
    thrown.statusCode === 400 &&
    /\buse \W*max_completion_tokens/i.test(thrown.responseBody ?? '')
  );
}

/** Reports raw bytes as activity, because the parsers drop the pings that servers send while a model reasons. */
function watched(fetch: Fetch, onBytes: () => void): Fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    if (!response.ok || !response.body) return response;
    const watcher = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        onBytes();
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(watcher), {
      status: response.status,
      headers: [...response.headers],
    });
  };
}
