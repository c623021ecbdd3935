import { randomUUID } from 'node:crypto';
import { fetch } from 'undici';
import { ownerOf } from '../../core/access/principal.js';
import type { ToolContext } from '../../core/context.js';
import { ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { quote } from '../../core/names.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { createDispatcher } from '../../platform/http-client/dispatcher.js';
import type { Database, Store } from '../../platform/store/store.js';
import type { Draft } from './budget.js';
import {
  deleteConversation,
  deleteIdle,
  findConversation,
  type Key,
  listConversations,
  NEW_CONVERSATION,
  readMessages,
  requireConversation,
  requireRoom,
  saveTurn,
} from './conversations.js';
import { ModelClient } from './model.js';
import type { Fetch } from './model-request.js';
import { TextProgress } from './progress.js';
import { inTurn } from './queue.js';
import type { ChatSettings, ModelSettings } from './settings.js';
import type { Answer, History, Listing, Page, Paging, Question, Reference, Stats } from './tools.js';
import { takeTurn } from './turn.js';

export interface ChatHost {
  readonly redactor: Redactor;
  readonly log: Logger;
  /** What to tell a caller when there is no model. */
  readonly howToConfigure: string;
  settings(): ChatSettings;
  store(): Store;
}

/** Implements the chat tools. */
export class Chat {
  readonly #dispatcher = createDispatcher();
  /** Redirects are not followed, because they could send the key to another host. */
  readonly #fetch = ((url: string, init: object) =>
    fetch(url, { ...init, dispatcher: this.#dispatcher, redirect: 'manual' })) as unknown as Fetch;
  readonly #client = new ModelClient(this.#fetch);
  readonly #redact = (text: string): string => this.host.redactor.text(text);

  constructor(private readonly host: ChatHost) {}

  async answer(question: Question, context: ToolContext): Promise<Answer> {
    const { conversationId = context.conversationId ?? randomUUID() } = question;
    const { signal } = context;
    const key = keyOf({ conversationId }, context);
    const store = this.host.store();
    const settings = this.host.settings();
    const models = this.#inOrder(settings.models, question.model);
    const progress = new TextProgress(context.progress, this.#redact);
    const means = { ...settings, models, signal, progress, client: this.#client, redact: this.#redact };

    const { keep, maxBytes } = settings;
    if (keep !== undefined) await store.transact((database) => deleteIdle(database, keep));
    return inTurn(store, key, { signal, alive: progress.alive }, async (commit) => {
      await store.use((database) => requireRoom(database, key.owner, maxBytes));
      const draft = await store.use((database) => draftOf(database, key, question));
      const asked = { ...draft.message, createdAt: new Date().toISOString() };
      const { answer, conversation } = await takeTurn(draft, question, { ...means, log: this.host.log });
      await commit((database) =>
        saveTurn(database, key, conversation, [
          asked,
          { role: 'assistant', content: answer.response, model: answer.model, createdAt: new Date().toISOString() },
        ]),
      );
      return { ...answer, conversationId };
    });
  }

  async stats(reference: Reference, context: ToolContext): Promise<Stats> {
    const { totalMessages, totalTokens, summarizedMessages, summary, contextTokens } = await this.host
      .store()
      .use((database) => requireConversation(database, keyOf(reference, context)));
    const contextLimit = this.host.settings().contextTokens;
    return { totalMessages, totalTokens, summarizedMessages, hasSummary: summary !== '', contextTokens, contextLimit };
  }

  history(page: Page, context: ToolContext): Promise<History> {
    const key = keyOf(page, context);
    return this.host.store().use(async (database) => {
      const { totalMessages } = await requireConversation(database, key);
      const end = Math.min(page.offset + page.limit, totalMessages);
      const messages = await readMessages(database, key, Math.min(page.offset, end), end);
      return { messages, totalMessages, ...(end < totalMessages && { nextOffset: end }) };
    });
  }

  list(paging: Paging, { principal }: ToolContext): Promise<Listing> {
    return this.host.store().use((database) => listConversations(database, ownerOf(principal), paging));
  }

  /** Queues like a turn. Otherwise a running turn would recreate the conversation. */
  async delete(reference: Reference, context: ToolContext): Promise<{ deleted: true }> {
    const key = keyOf(reference, context);
    const { alive } = new TextProgress(context.progress, this.#redact);
    await inTurn(this.host.store(), key, { signal: context.signal, alive }, (commit) =>
      commit((database) => deleteConversation(database, key)),
    );
    return { deleted: true };
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  #inOrder(models: ModelSettings[], first: string | undefined): ModelSettings[] {
    if (models.length === 0) throw new ToolError('UNAVAILABLE', `No model is configured. ${this.host.howToConfigure}`);
    if (first === undefined) return models;
    const named = models.filter(({ model }) => model === first);
    if (named.length > 0) return [...new Set([...named, ...models])];
    const names = models.map(({ model }) => model).join(', ');
    throw new ToolError('INVALID_INPUT', `model: ${quote(first)} is not configured. The models are: ${names}.`);
  }
}

function keyOf({ conversationId }: Reference, { principal }: ToolContext): Key {
  return { owner: ownerOf(principal), conversation: conversationId };
}

async function draftOf(database: Database, key: Key, { message, system }: Question): Promise<Draft> {
  const stored = (await findConversation(database, key)) ?? NEW_CONVERSATION;
  return {
    // A new system prompt invalidates the stored token count.
    conversation:
      system === undefined || system === stored.system ? stored : { ...stored, system, countedBy: undefined },
    recent: await readMessages(database, key, stored.summarizedMessages, stored.totalMessages),
    message: { role: 'user', content: message },
  };
}
