// Keeps each prompt within `contextTokens` without a tokenizer, by using the byte length as an upper bound.

import { ToolError } from '../../core/errors.js';
import { headOf } from '../../core/text.js';
import type { Conversation, Message } from './conversations.js';

/** The tokens that a chat template adds per message and per prompt. */
const MESSAGE_OVERHEAD = 40;
const PROMPT_OVERHEAD = 80;
/** Prose has about four bytes per token. Text that wouldn't fit even at this ratio is rejected without a count. */
const MOST_BYTES_PER_TOKEN = 6;
/** This is generous, so that a summary of the requested length is rarely truncated. */
const BYTES_PER_WORD = 10;
const SUMMARY_HEADING = 'Summary of the conversation so far:\n';
const SUMMARIZE =
  'Merge the summary and the transcript into one short summary. Keep names, numbers, decisions and open questions.';

export interface Prompt {
  readonly system: string;
  readonly messages: readonly Message[];
}

export interface Draft {
  readonly conversation: Conversation;
  /** The messages that the summary doesn't cover. */
  readonly recent: readonly Message[];
  readonly message: Message;
}

export interface Fitted extends Pick<Conversation, 'summary' | 'summarizedMessages'> {
  readonly prompt: Prompt;
  /** An upper bound on the prompt's tokens. */
  readonly tokens: number;
  /** The number of messages in neither the prompt nor the summary. The next turn tries again to summarize them. */
  readonly omittedMessages: number;
}

interface Model {
  readonly name: string;
  /** Returns '' if the model wrote no summary. */
  summarize(prompt: Prompt): Promise<string>;
  /** The prompt's tokens, or 0 if the server doesn't say. */
  count(prompt: Prompt): Promise<number>;
}

function boundOf(messages: readonly Pick<Message, 'content'>[]): number {
  return messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) + MESSAGE_OVERHEAD, 0);
}

export function boundOfPrompt({ system, messages }: Prompt): number {
  return PROMPT_OVERHEAD + boundOf([{ content: system }, ...messages]);
}

/** The prompt for a draft, with its older turns summarized if they don't fit in `limit`. */
export async function fit(draft: Draft, limit: number, model: Model): Promise<Fitted> {
  const { conversation, recent, message } = draft;
  const { system, summary, summarizedMessages } = conversation;
  const whole = promptOf(system, summary, [...recent, message]);
  // If this model counted the previous prompt, only its answer and the new message need an estimate.
  const tokens =
    conversation.countedBy === model.name
      ? conversation.contextTokens + boundOf([...recent.slice(-1), message])
      : boundOfPrompt(whole);
  if (tokens <= limit) return { prompt: whole, tokens, summary, summarizedMessages, omittedMessages: 0 };

  const summaryBytes = summaryBytesOf(limit);
  const least = boundOfPrompt(promptOf(system, ' '.repeat(conversation.totalMessages && summaryBytes), [message]));
  const isInDoubt = least > limit && least <= limit * MOST_BYTES_PER_TOKEN;
  const overestimate = isInDoubt ? await overestimateOf(system + message.content, limit, model) : 0;
  const needed = least - overestimate;
  if (needed > limit) {
    throw new ToolError(
      'TOO_LARGE',
      `The message and system text don't fit in ${limit} tokens${conversation.totalMessages ? ', beside a summary of the conversation' : ''}. Send less, or raise \`chat.contextTokens\` (CHAT_CONTEXT_TOKENS for the exported tool).`,
    );
  }

  // Half the room is left free, so that the next turns need no summary.
  let folded = recent.length;
  for (let room = (limit - needed) / 2; folded > 0; folded -= 2) {
    room -= boundOf(recent.slice(folded - 2, folded));
    if (room < 0) break;
  }
  const merged = await merge(headOf(summary, summaryBytes), recent.slice(0, folded), limit, model);
  const prompt = promptOf(system, merged.summary, [...recent.slice(folded), message]);
  return {
    prompt,
    tokens: boundOfPrompt(prompt) - overestimate,
    summary: merged.summary,
    summarizedMessages: summarizedMessages + merged.covered,
    omittedMessages: folded - merged.covered,
  };
}

function summaryBytesOf(limit: number): number {
  return Math.floor(limit / 4);
}

/** Merges messages into a summary in pieces. If a piece fails, `covered` counts only the turns before it. */
async function merge(
  earlier: string,
  messages: readonly Message[],
  limit: number,
  model: Model,
): Promise<{ summary: string; covered: number }> {
  const bytes = summaryBytesOf(limit);
  const instructions = `${SUMMARIZE} Use at most ${Math.floor(bytes / BYTES_PER_WORD)} words.`;
  const lines = messages.map(({ role, content }) => `${role}: ${content}`);
  let summary = earlier;
  let rest = lines.join('\n');
  while (rest) {
    const request = (content: string): Prompt => promptOf(instructions, summary, [{ role: 'user', content }]);
    const piece = headOf(rest, limit - boundOfPrompt(request('')));
    if (piece.trim()) {
      const next = await model.summarize(request(piece));
      if (!next) break;
      summary = headOf(next, bytes);
    }
    rest = rest.slice(piece.length);
  }
  let covered = lines.length;
  for (let unread = rest.length; unread > 0; covered -= 2) {
    unread -= lines.slice(covered - 2, covered).join('\n').length + 1;
  }
  return { summary, covered };
}

/** Returns the text's bytes minus its tokens. The model counts the tokens, in pieces that are small enough to fit. */
async function overestimateOf(text: string, limit: number, model: Model): Promise<number> {
  const request = (content: string): Prompt => promptOf('', '', [{ role: 'user', content }]);
  let overestimate = 0;
  for (let rest = text; rest; ) {
    const piece = headOf(rest, limit - boundOfPrompt(request('')));
    rest = rest.slice(piece.length);
    const tokens = piece.trim() && (await model.count(request(piece)));
    if (tokens) overestimate += Math.max(0, Buffer.byteLength(piece) - tokens);
  }
  return overestimate;
}

function promptOf(system: string, summary: string, messages: readonly Message[]): Prompt {
  return { system: [system, summary && SUMMARY_HEADING + summary].filter(Boolean).join('\n\n'), messages };
}
