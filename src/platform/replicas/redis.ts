import { once } from 'node:events';
import { Redis } from 'ioredis';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { serverName } from '../tls.js';

const WAIT_MS = 2000;
export const RECONNECT_MS = 250;
/** The least time between reconnections to a read-only Redis, because each reconnection breaks forwarded streams. */
const SEEK_PRIMARY_MS = 2000;

/** A connection whose commands fail immediately while Redis is down. It reconnects automatically. */
export class RedisLink {
  readonly client: Redis;
  /**
   * The prefix of every key and channel. It includes the database number, because channels are shared across databases.
   */
  readonly prefix: string;
  #isDown = false;
  #isReadOnly = false;
  #nextSeekAt = 0;
  /** Connections that were opened by `another`. They must reconnect with this one to stay on the same server. */
  readonly #others: RedisLink[] = [];

  private constructor(
    private readonly url: string,
    readonly log: Logger,
  ) {
    const { protocol, hostname } = new URL(url);
    this.client = new Redis(url, {
      // Node sends no SNI host name by default, and a hosted Redis may need it for routing.
      tls: protocol === 'rediss:' ? { servername: serverName(hostname.replace(/^\[|\]$/g, '')) } : undefined,
      connectTimeout: WAIT_MS,
      commandTimeout: WAIT_MS,
      enableOfflineQueue: false,
      // A command that is sent again could count a call twice.
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      autoResubscribe: false,
      retryStrategy: () => RECONNECT_MS,
    });
    this.prefix = `toolyard:${this.client.options.db ?? 0}:`;
    this.client.on('error', (failure) => {
      if (!this.#isDown) log.warn(`Redis is down, and will be tried again: ${failure.message}`);
      this.#isDown = true;
    });
    this.client.on('ready', () => {
      if (this.#isDown) log.info('Redis is back.');
      this.#isDown = false;
    });
  }

  /** Resolves after the first connection attempt, even if that attempt failed. */
  static async open(url: string, log: Logger): Promise<RedisLink> {
    const link = new RedisLink(url, log);
    await once(link.client, 'ready', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
    return link;
  }

  async another(): Promise<RedisLink> {
    const other = await RedisLink.open(this.url, this.log);
    this.#others.push(other);
    return other;
  }

  /** Rejects with `UNAVAILABLE` if Redis fails. */
  async use<T>(work: (client: Redis) => Promise<T>): Promise<T> {
    try {
      return await work(this.client);
    } catch (cause) {
      throw redisIsDown(cause);
    }
  }

  /** Like `use`, but reconnects if the server turns out to be a read-only replica. */
  async write<T>(work: (client: Redis) => Promise<T>): Promise<T> {
    try {
      const reply = await work(this.client);
      if (this.#isReadOnly) this.log.info('Redis takes writes again.');
      this.#isReadOnly = false;
      return reply;
    } catch (cause) {
      if (/\bREADONLY\b/.test(messageOf(cause))) this.#seekPrimary();
      throw redisIsDown(cause);
    }
  }

  async close(): Promise<void> {
    await this.client.quit().catch(() => {});
    this.client.disconnect();
  }

  /**
   * Reconnects after a failover. The old primary keeps its connections open, but the address now leads to the new one.
   */
  #seekPrimary(): void {
    if (!this.#isReadOnly) this.log.warn('Redis has become a read-only replica. Reconnecting to find the primary.');
    this.#isReadOnly = true;
    if (Date.now() < this.#nextSeekAt) return;
    this.#nextSeekAt = Date.now() + SEEK_PRIMARY_MS;
    for (const { client } of [this, ...this.#others]) if (client.status === 'ready') client.disconnect(true);
  }
}

export function redisIsDown(cause?: unknown): ToolError {
  return new ToolError('UNAVAILABLE', "The gateway's Redis is unavailable. Try again.", { cause, retryAfter: 1 });
}
