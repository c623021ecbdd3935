import { APICallError } from 'ai';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { type Draft, fit, type Prompt } from './budget.js';
import type { Conversation } from './conversations.js';
import type { Completion, CompletionRequest, ModelClient } from './model.js';
import type { TextProgress } from './progress.js';
import { type ChatSettings, type ModelSettings, nameOf } from './settings.js';
import type { Answer, Question } from './tools.js';

/** The answer limit for a request that only counts tokens. Some servers reject a lower limit. */
const SHORTEST_ANSWER = 16;
/** Some servers leave a model's reasoning at the start of its text. */
const INLINE_REASONING = /^\s*<think>.*?(?:<\/think>|$)/s;

interface TurnOptions extends ChatSettings {
  readonly client: ModelClient;
  readonly signal: AbortSignal;
  readonly progress: TextProgress;
  readonly log: Logger;
  redact(text: string): string;
}

/** Asks the models to answer a draft, and returns the answer with the updated conversation. Stores nothing. */
export function takeTurn(
  draft: Draft,
  { temperature, maxTokens = Number.POSITIVE_INFINITY }: Question,
  { models, contextTokens, client, signal, progress, log, redact }: TurnOptions,
): Promise<{ answer: Omit<Answer, 'conversationId'>; conversation: Conversation }> {
  let tokensUsed = 0;
  let cost: number | undefined;
  const send = async (model: ModelSettings, request: Omit<CompletionRequest, 'signal'>): Promise<Completion> => {
    const allowed = Math.min(request.maxTokens, model.maxTokens);
    const completion = await client.complete(model, { ...request, maxTokens: allowed, signal }, contextTokens);
    const { inputTokens, outputTokens } = completion;
    tokensUsed += inputTokens + outputTokens;
    if (model.price) cost = (cost ?? 0) + (inputTokens * model.price.input + outputTokens * model.price.output) / 1e6;
    return completion;
  };
  const ask: typeof send = async (model, request) => {
    const { text, ...rest } = await send(model, request);
    if (text.trim()) return { ...rest, text: redact(text) };
    const advice = rest.finishReason === 'length' ? ' Reasoning counts against `maxTokens`, so raise that.' : '';
    throw new ToolError('UPSTREAM_ERROR', `${model.model} stopped (${rest.finishReason}) with no text.${advice}`);
  };
  const onFailover = ({ message }: Error): void => {
    log.warn(`The next chat model takes over. ${message}`);
    progress.discard();
  };

  return firstToAnswer(models, { signal, redact, onFailover }, async (model) => {
    const name = nameOf(model);
    const summarize = async (prompt: Prompt): Promise<string> => {
      // Reasoning counts against `maxTokens`, so the prompt limits the summary's length instead.
      const completion = await send(model, { ...prompt, maxTokens: model.maxTokens, onActivity: progress.alive });
      const summary = redact(summaryIn(completion));
      if (!summary) log.warn(`${model.model} wrote no summary. If it reasons at length, raise its \`maxTokens\`.`);
      return summary;
    };
    const count = async (prompt: Prompt): Promise<number> =>
      (await send(model, { ...prompt, maxTokens: SHORTEST_ANSWER, onActivity: progress.alive })).inputTokens;
    const { prompt, tokens, omittedMessages, ...summarized } = await fit(draft, contextTokens, {
      name,
      summarize,
      count,
    });
    const { text, finishReason, inputTokens } = await ask(model, {
      ...prompt,
      temperature,
      maxTokens,
      onActivity: (text = '') => progress.write(text),
    });
    progress.flush();
    return {
      answer: {
        response: text,
        model: model.model,
        tokensUsed,
        ...(cost !== undefined && { cost }),
        ...(finishReason === 'length' && { truncated: true as const }),
        ...(omittedMessages > 0 && { omittedMessages }),
      },
      conversation: {
        ...draft.conversation,
        ...summarized,
        totalMessages: draft.conversation.totalMessages + 2,
        totalTokens: draft.conversation.totalTokens + tokensUsed,
        contextTokens: inputTokens || tokens,
        // If messages were omitted, this count can't predict the size of the next prompt.
        countedBy: inputTokens && !omittedMessages ? name : undefined,
      },
    };
  });
}

/** Returns '' if reasoning used up the token limit, so that a fragment never replaces a complete summary. */
function summaryIn({ text, finishReason, hasReasoned }: Completion): string {
  const summary = text.replace(INLINE_REASONING, '');
  return finishReason === 'length' && (hasReasoned || summary !== text) ? '' : summary.trim();
}

const MAX_QUOTED_LENGTH = 1000;

interface FailoverOptions {
  readonly signal: AbortSignal;
  redact(text: string): string;
  /** Called when a model fails and another is next. */
  onFailover(failure: ToolError): void;
}

/**
 * Tries each model until one answers. An error such as a wrong key stops at once, so that it gets noticed and fixed.
 */
async function firstToAnswer<T>(
  models: readonly ModelSettings[],
  options: FailoverOptions,
  attempt: (model: ModelSettings) => Promise<T>,
): Promise<T> {
  const failures: ToolError[] = [];
  for (const model of models) {
    try {
      return await attempt(model);
    } catch (thrown) {
      options.signal.throwIfAborted();
      if (thrown instanceof ToolError) throw thrown;
      const failure = describe(model, thrown, options);
      if (failure.code === 'UPSTREAM_ERROR') throw failure;
      if (failures.push(failure) < models.length) options.onFailover(failure);
    }
  }
  const waits = failures.flatMap(({ info }) => info.retryAfter ?? []);
  throw new ToolError(
    failures.every(({ code }) => code === 'RATE_LIMITED') ? 'RATE_LIMITED' : 'UNAVAILABLE',
    `No model answered. ${failures.map(messageOf).join('; ')}`,
    waits.length > 0 ? { retryAfter: Math.min(...waits) } : {},
  );
}

function describe({ model }: ModelSettings, thrown: unknown, { redact }: FailoverOptions): ToolError {
  // Redact before truncating, or part of a key could remain.
  const reason = redact(messageOf(thrown)).slice(0, MAX_QUOTED_LENGTH);
  const { statusCode = 0, responseHeaders = {} } = APICallError.isInstance(thrown) ? thrown : {};
  if (statusCode < 300) return new ToolError('UNAVAILABLE', `${model}: ${reason}`);
  const message = `${model} answered ${statusCode}: ${reason}`;
  if (statusCode >= 500 || statusCode === 408) return new ToolError('UNAVAILABLE', message);
  if (statusCode !== 429) return new ToolError('UPSTREAM_ERROR', message);
  return new ToolError('RATE_LIMITED', message, {
    retryAfter: Math.ceil(Number(responseHeaders['retry-after'])) || undefined,
  });
}
