// OpenAI's and Anthropic's APIs, through the AI SDK. Each package is loaded when a model first needs it.
import { type LanguageModel, streamText } from 'ai';
import { addressOf, type Fetch, type ModelRequest, type Part } from './model-request.js';
import { azureHeaders } from './settings.js';

/** OpenAI's API comes in two forms, which differ in their name for the limit on the answer. */
export type Api = 'anthropic' | 'max_tokens' | 'max_completion_tokens';

/** `isUnwanted` receives the first raw event. If it returns true, the stream is aborted and this returns true. */
export async function* streamFromProvider(
  request: ModelRequest,
  api: Api,
  isUnwanted?: (event: unknown) => Promise<boolean>,
): AsyncGenerator<Part, boolean> {
  const over = new AbortController();
  const { fullStream } = streamText({
    model: await connect(request, api),
    system: request.system || undefined,
    messages: request.messages.map(({ role, content }) => ({ role, content })),
    maxOutputTokens: request.maxTokens,
    temperature: request.temperature,
    maxRetries: 0,
    abortSignal: AbortSignal.any([request.signal, over.signal]),
    includeRawChunks: isUnwanted !== undefined,
    // The default prints the error, with the whole conversation.
    onError: () => {},
  });
  let events = 0;
  let hasReasoned = false;
  for await (const part of fullStream) {
    if (part.type === 'error') throw part.error;
    if (part.type === 'raw' && events++ === 0 && (await isUnwanted?.(part.rawValue))) {
      over.abort();
      return true;
    }
    if (part.type === 'reasoning-start') hasReasoned = true;
    if (part.type === 'text-delta') yield part.text;
    if (part.type === 'finish' && part.rawFinishReason) {
      const { inputTokens = 0, outputTokens = 0, outputTokenDetails } = part.totalUsage;
      hasReasoned ||= Boolean(outputTokenDetails.reasoningTokens);
      yield { finishReason: part.finishReason, hasReasoned, inputTokens, outputTokens };
    }
  }
  return false;
}

/** Always passes the URL and key, because the SDK would otherwise read them from the environment. */
async function connect({ model: settings, fetch: send }: ModelRequest, api: Api): Promise<LanguageModel> {
  const { apiKey = '', model } = settings;
  const { base: baseURL, query } = addressOf(settings);
  const fetch: Fetch = (url, init) => send(`${url}${query}`, init);
  if (api === 'anthropic')
    return (await import('@ai-sdk/anthropic')).createAnthropic({ baseURL, apiKey, fetch })(model);
  return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
    name: 'openai',
    baseURL,
    apiKey,
    headers: azureHeaders(settings),
    fetch,
    includeUsage: true,
    transformRequestBody: ({ max_tokens, ...body }) => ({ ...body, [api]: max_tokens }),
  })(model);
}
