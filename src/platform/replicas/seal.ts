// Encrypts data that passes through Redis with a key from the store, so access to Redis is not enough to read or forge
// it.
import { createHmac } from 'node:crypto';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { decrypt, encrypt } from '../store/aes-gcm.js';
import { type Store, sharedSecret } from '../store/store.js';

const RETRY_MS = 1000;

export class Seal {
  #secret: string | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;

  /**
   * Resolves after the first attempt to load the key, and keeps retrying if that failed. The store is not used again.
   */
  static async from(store: Store, log: Logger): Promise<Seal> {
    const seal = new Seal();
    await seal.#load(store, (failure) =>
      log.warn(`Replicas can't share the cache or sessions until the store is reachable. ${messageOf(failure)}`),
    );
    return seal;
  }

  /** Encrypts for the Redis key or channel `place`. The result can't be decrypted for any other place. */
  put(place: string, content: Buffer | string): Buffer {
    return encrypt(this.#keyFor(place), content);
  }

  /** Returns undefined unless a replica with the same store encrypted the data for `place`. */
  open(place: string, sealed: Buffer): Buffer | undefined {
    return this.#secret ? decrypt(this.#keyFor(place), sealed) : undefined;
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#retry);
  }

  #keyFor(place: string): Buffer {
    if (!this.#secret) throw new ToolError('UNAVAILABLE', "The gateway's store is unavailable.", { retryAfter: 1 });
    return createHmac('sha256', this.#secret).update(place).digest();
  }

  async #load(store: Store, report?: (failure: unknown) => void): Promise<void> {
    try {
      this.#secret = await sharedSecret(store, 'replicas');
    } catch (failure) {
      report?.(failure);
      if (!this.#isClosed) this.#retry = setTimeout(() => this.#load(store), RETRY_MS).unref();
    }
  }
}
