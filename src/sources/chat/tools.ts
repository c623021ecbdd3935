import { z } from 'zod';
import type { ToolContext } from '../../core/context.js';
import { defineTool, type UnifiedToolDefinition } from '../../core/definitions.js';
import type { Chat } from './chat.js';

const conversationId = z
  .string()
  .min(1)
  .max(200)
  .refine((id) => !/[\p{Cc}\p{Cs}]/u.test(id), 'Must be printable text.');
const reference = z.object({ conversationId });

const question = z.object({
  message: z.string().regex(/\S/, 'Must not be blank.'),
  conversationId: conversationId.optional().describe('Continues this conversation. An unknown id starts one.'),
  system: z.string().optional().describe('Instructions, which hold for this turn and later ones.'),
  model: z.string().optional().describe('The configured model to try first.'),
  temperature: z.number().min(0).max(2).optional(),
  maxTokens: z.int().positive().optional().describe('The longest answer.'),
});
const answer = z.object({
  response: z.string(),
  conversationId: z.string(),
  model: z.string(),
  tokensUsed: z.number().describe('Sent and received in this turn, any summary included.'),
  cost: z.number().optional(),
  truncated: z.literal(true).optional().describe('The answer stopped at its limit of tokens.'),
  omittedMessages: z
    .number()
    .optional()
    .describe('Older messages that the model did not see, since their summary failed.'),
});
const stats = z.object({
  totalMessages: z.number(),
  totalTokens: z.number().describe("The sum of all turns' tokensUsed."),
  summarizedMessages: z.number(),
  hasSummary: z.boolean(),
  contextTokens: z.number().describe('What the latest turn sent to the model.'),
  contextLimit: z.number(),
});
const page = reference.extend({
  offset: z.int().nonnegative().default(0).describe('Messages to skip.'),
  limit: z.int().min(1).max(1000).default(100),
});
const paging = z.object({ offset: page.shape.offset.describe('Conversations to skip.'), limit: page.shape.limit });
const listing = z.object({
  conversations: z.array(z.object({ conversationId: z.string(), bytes: z.number(), usedAt: z.string() })),
  totalBytes: z.number(),
  nextOffset: z.number().optional(),
});
const history = z.object({
  messages: z.array(
    z.object({
      role: z.enum(['user', 'assistant']),
      content: z.string(),
      model: z.string().optional(),
      createdAt: z.string(),
    }),
  ),
  totalMessages: z.number(),
  nextOffset: z.number().optional(),
});

export type Reference = z.output<typeof reference>;
export type Question = z.output<typeof question>;
export type Answer = z.output<typeof answer>;
export type Stats = z.output<typeof stats>;
export type Page = z.output<typeof page>;
export type Paging = z.output<typeof paging>;
export type Listing = z.output<typeof listing>;
export type History = z.output<typeof history>;

interface ChatTools {
  chat: UnifiedToolDefinition<Question, Answer>;
  stats: UnifiedToolDefinition<Reference, Stats>;
  history: UnifiedToolDefinition<Page, History>;
  list: UnifiedToolDefinition<Paging, Listing>;
  delete: UnifiedToolDefinition<Reference, { deleted: true }>;
}

/** Defines the tools. `chatFor` loads the implementation on the first call. */
export function chatTools(chatFor: (context: ToolContext) => Promise<Chat>): ChatTools {
  const handler =
    <In, Out>(run: (chat: Chat, input: In, context: ToolContext) => Promise<Out>) =>
    async (input: In, context: ToolContext) => ({
      success: true as const,
      data: await run(await chatFor(context), input, context),
    });
  const reads = { category: 'chat', annotations: { readOnlyHint: true, openWorldHint: false } };

  return {
    chat: defineTool<Question, Answer>({
      name: 'ai.chat',
      description: 'Sends a message to a language model, in a conversation that is remembered.',
      category: 'ai',
      inputSchema: question,
      outputSchema: answer,
      annotations: { readOnlyHint: false, destructiveHint: false },
      handler: handler((chat, input, context) => chat.answer(input, context)),
    }),
    stats: defineTool<Reference, Stats>({
      name: 'chat.context_stats',
      description: 'Tells how long one of your conversations is, and how much of it is summarized for the model.',
      ...reads,
      inputSchema: reference,
      outputSchema: stats,
      handler: handler((chat, input, context) => chat.stats(input, context)),
    }),
    history: defineTool<Page, History>({
      name: 'chat.history',
      description: 'Reads the messages of one of your conversations in full, oldest first.',
      ...reads,
      inputSchema: page,
      outputSchema: history,
      handler: handler((chat, input, context) => chat.history(input, context)),
    }),
    list: defineTool<Paging, Listing>({
      name: 'chat.list',
      description: 'Lists your conversations, largest first.',
      ...reads,
      inputSchema: paging,
      outputSchema: listing,
      handler: handler((chat, input, context) => chat.list(input, context)),
    }),
    delete: defineTool<Reference, { deleted: true }>({
      name: 'chat.delete',
      description: 'Removes one of your conversations for good.',
      category: 'chat',
      inputSchema: reference,
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
      handler: handler((chat, input, context) => chat.delete(input, context)),
    }),
  };
}
