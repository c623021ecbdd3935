import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { Database } from '../../platform/store/store.js';
import type { Listing, Paging } from './tools.js';

/** Names a conversation. Each owner has their own set of ids. */
export interface Key {
  readonly owner: string;
  readonly conversation: string;
}

export interface Message {
  readonly role: 'user' | 'assistant';
  readonly content: string;
}

export interface Conversation {
  readonly totalMessages: number;
  readonly totalTokens: number;
  readonly system: string;
  /** A summary of the first `summarizedMessages` messages. */
  readonly summary: string;
  readonly summarizedMessages: number;
  /** The size of the latest prompt. */
  readonly contextTokens: number;
  /** The model that reported that size, if one did. */
  readonly countedBy?: string;
}

export const NEW_CONVERSATION: Conversation = {
  totalMessages: 0,
  totalTokens: 0,
  system: '',
  summary: '',
  summarizedMessages: 0,
  contextTokens: 0,
};

export type StoredMessage = Message & { readonly model?: string; readonly createdAt: string };

export async function findConversation(database: Database, key: Key): Promise<Conversation | undefined> {
  const row = await database
    .selectFrom('conversations')
    .select('state')
    .where((where) => where.and(key))
    .executeTakeFirst();
  return row && JSON.parse(row.state);
}

/** Another caller's conversation looks like an unknown one. */
export async function requireConversation(database: Database, key: Key): Promise<Conversation> {
  const found = await findConversation(database, key);
  if (found) return found;
  throw new ToolError('CONVERSATION_NOT_FOUND', `You have no conversation with the id ${quote(key.conversation)}.`);
}

/** `start` is inclusive and `end` is exclusive. */
export async function readMessages(database: Database, key: Key, start: number, end: number): Promise<StoredMessage[]> {
  const rows = await database
    .selectFrom('conversation_messages')
    .select('message')
    .where((where) => where.and(key))
    .where('position', '>=', start)
    .where('position', '<', end)
    .orderBy('position')
    .execute();
  return rows.map(({ message }) => JSON.parse(message));
}

/** `conversation` already counts the `added` messages. */
export async function saveTurn(
  database: Database,
  key: Key,
  conversation: Conversation,
  added: readonly StoredMessage[],
): Promise<void> {
  const first = conversation.totalMessages - added.length;
  const rows = added.map((message, index) => ({ ...key, position: first + index, message: JSON.stringify(message) }));
  const latest = { state: JSON.stringify(conversation), used_at: Date.now() };
  const bytes = rows.reduce((sum, { message }) => sum + Buffer.byteLength(message), Buffer.byteLength(latest.state));
  await database
    .insertInto('conversations')
    .values({ ...key, ...latest, bytes })
    .onConflict((conflict) =>
      conflict.columns(['owner', 'conversation']).doUpdateSet((row) => ({
        ...latest,
        bytes: row(
          row('conversations.bytes', '+', bytes),
          '-',
          row.fn<number>('octet_length', ['conversations.state']),
        ),
      })),
    )
    .execute();
  await database.insertInto('conversation_messages').values(rows).execute();
}

/** Largest first, since those free the most room. */
export async function listConversations(
  database: Database,
  owner: string,
  { offset, limit }: Paging,
): Promise<Listing> {
  const rows = await database
    .selectFrom('conversations')
    .select(['conversation', 'bytes', 'used_at'])
    .where('owner', '=', owner)
    .orderBy('bytes', 'desc')
    .orderBy('conversation')
    .limit(limit + 1)
    .offset(offset)
    .execute();
  return {
    conversations: rows.slice(0, limit).map(({ conversation, bytes, used_at }) => ({
      conversationId: conversation,
      bytes: Number(bytes),
      usedAt: new Date(Number(used_at)).toISOString(),
    })),
    totalBytes: await bytesHeldBy(database, owner),
    ...(rows.length > limit && { nextOffset: offset + limit }),
  };
}

export async function deleteConversation(database: Database, key: Key): Promise<void> {
  await requireConversation(database, key);
  await database
    .deleteFrom('conversations')
    .where((where) => where.and(key))
    .execute();
}

// Storage limits. Conversations are deleted automatically only if `keep` is set.

/** A large backlog is deleted over several turns, so that no turn locks the store for long. */
const DELETED_AT_ONCE = 1000;

export async function deleteIdle(database: Database, keepMs: number): Promise<void> {
  const idle = database
    .selectFrom('conversations')
    .select(['owner', 'conversation'])
    .where('used_at', '<', Date.now() - keepMs)
    // Skip conversations with a running turn, which would otherwise be saved without its history.
    .where(({ refTuple, selectFrom, eb }) =>
      eb(
        refTuple('owner', 'conversation'),
        'not in',
        selectFrom('conversation_tickets').select(['owner', 'conversation']).$asTuple('owner', 'conversation'),
      ),
    )
    .limit(DELETED_AT_ONCE)
    .$asTuple('owner', 'conversation');
  await database
    .deleteFrom('conversations')
    .where(({ refTuple, eb }) => eb(refTuple('owner', 'conversation'), 'in', idle))
    .execute();
}

async function bytesHeldBy(database: Database, owner: string): Promise<number> {
  const { held } = await database
    .selectFrom('conversations')
    .select(({ fn }) => fn.sum('bytes').as('held'))
    .where('owner', '=', owner)
    .executeTakeFirstOrThrow();
  return Number(held);
}

export async function requireRoom(database: Database, owner: string, maxBytes: number): Promise<void> {
  if ((await bytesHeldBy(database, owner)) < maxBytes) return;
  throw new ToolError(
    'TOO_LARGE',
    `Your conversations have reached the limit of ${maxBytes} bytes. Free space with chat.list and chat.delete, or ask the operator to set \`chat.keep\` or raise \`chat.maxBytes\` (CHAT_KEEP and CHAT_MAX_BYTES for the exported tool).`,
  );
}
