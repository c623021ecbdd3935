// Ollama's native API. Its OpenAI-compatible API can't set the context window, and silently drops messages that don't
// fit.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { APICallError } from 'ai';
import { isObject } from '../../core/json.js';
import { addressOf, type ModelRequest, type Part } from './model-request.js';

interface Line {
  readonly error?: string;
  readonly message?: { readonly content?: string; readonly thinking?: string };
  readonly done?: boolean;
  readonly done_reason?: string;
  readonly prompt_eval_count?: number;
  readonly eval_count?: number;
}

export async function* streamFromOllama(request: ModelRequest): AsyncGenerator<Part> {
  const { model, system, messages, maxTokens, temperature, contextTokens } = request;
  const response = await send(request, 'chat', {
    model: model.model,
    messages: [
      ...(system ? [{ role: 'system', content: system }] : []),
      ...messages.map(({ role, content }) => ({ role, content })),
    ],
    // Make Ollama fail instead of dropping text when the model's window is too small.
    truncate: false,
    shift: false,
    // The window is the same for every request, since a change reloads the model.
    options: { num_ctx: contextTokens + model.maxTokens, num_predict: maxTokens, temperature },
  });
  if (!response.ok || !response.body) {
    throw new APICallError({
      message: await response.text(),
      url: response.url,
      requestBodyValues: undefined,
      statusCode: response.status,
      responseHeaders: Object.fromEntries(response.headers),
    });
  }
  let hasReasoned = false;
  for await (const text of linesOf(Readable.fromWeb(response.body))) {
    const line: Line = JSON.parse(text || '{}');
    if (line.error) throw new Error(line.error);
    hasReasoned ||= Boolean(line.message?.thinking);
    if (line.message?.content) yield line.message.content;
    if (!line.done) continue;
    const { done_reason, prompt_eval_count: inputTokens = 0, eval_count: outputTokens = 0 } = line;
    return yield { finishReason: done_reason === 'length' ? 'length' : 'stop', hasReasoned, inputTokens, outputTokens };
  }
}

async function* linesOf(input: Readable): AsyncGenerator<string> {
  try {
    yield* createInterface({ input });
  } finally {
    // If the stream stayed open, aborting the request would raise an unhandled error.
    input.destroy();
  }
}

/** Whether an OpenAI-style event came from Ollama and the native API is reachable. A proxy may hide that API. */
export async function isFromOllama(event: unknown, request: ModelRequest): Promise<boolean> {
  if (!isObject(event) || event.system_fingerprint !== 'fp_ollama') return false;
  const about = await send(request, 'version')
    .then((response) => response.json())
    .catch(() => undefined);
  return isObject(about) && 'version' in about;
}

function send({ model, fetch, signal }: ModelRequest, path: string, body?: object): Promise<Response> {
  const { base, query } = addressOf(model);
  return fetch(`${base.replace(/\/v1$/, '')}/api/${path}${query}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', ...(model.apiKey && { authorization: `Bearer ${model.apiKey}` }) },
    body: JSON.stringify(body),
    signal,
  });
}
