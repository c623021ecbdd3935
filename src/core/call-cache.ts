import { hash } from 'node:crypto';
import { ownerOf } from './access/principal.js';
import type { Call } from './call.js';
import { FairCache } from './fair-cache.js';
import type { JsonObject } from './json.js';
import { isExactNumber } from './json-text.js';

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_ENTRY_BYTES = 8 * 1024 * 1024;
/** About what the key and the bookkeeping of an entry take. */
const ENTRY_OVERHEAD_BYTES = 256;

/** The cache that replicas share, which holds JSON. Neither method rejects. */
export interface SharedCache {
  get(key: string): Promise<string | null>;
  set(key: string, text: string, ttlMs: number): Promise<unknown>;
}

/** Caches results per caller, and merges identical concurrent requests into one. */
export class CallCache<T extends object> {
  readonly #kept = new FairCache<T>(MAX_BYTES);
  /**
   * The requests in flight. Each resolves to a function that returns or throws its result, or to `undefined` if the
   * result can't be shared.
   */
  readonly #flights = new Map<string, Promise<(() => T) | undefined>>();

  /** `bytesOf` returns `undefined` for a value that must not be cached, such as a failure. */
  constructor(
    private readonly bytesOf: (value: T) => number | undefined,
    private readonly shared?: SharedCache,
  ) {}

  /** `subject` is everything but the caller that the value depends on. */
  async through(subject: unknown, ttlMs: number, call: Call, produce: () => Promise<T>): Promise<T> {
    const key = call.hasAsked
      ? undefined
      : cacheKey([ownerOf(call.principal), call.userId, call.conversationId, subject]);
    if (key === undefined) return produce();
    for (;;) {
      call.throwIfStopped();
      const kept = this.#kept.get(key);
      if (kept) return kept;
      const flight = this.#flights.get(key);
      if (!flight) return this.#lead(key, ttlMs, call, produce);
      const ending = await flight;
      if (ending) return ending();
    }
  }

  async #lead(key: string, ttlMs: number, call: Call, produce: () => Promise<T>): Promise<T> {
    let land: (ending?: () => T) => void = () => {};
    let landed = false;
    const flight = new Promise<(() => T) | undefined>((resolve) => {
      land = (ending) => {
        if (!landed) this.#flights.delete(key);
        landed = true;
        resolve(ending);
      };
    });
    this.#flights.set(key, flight);
    // If this call is cancelled or asks its user a question, its result can't be shared, so the waiting calls start
    // over.
    const stopListening = [call.onStop(() => land()), call.onAsk(() => land())];
    try {
      const found = this.shared && (await this.shared.get(key));
      if (this.shared) call.throwIfStopped();
      const value: T = found ? JSON.parse(found) : await produce();
      const bytes = landed || found ? undefined : this.bytesOf(value);
      if (bytes !== undefined && bytes <= MAX_ENTRY_BYTES) {
        if (this.shared) await this.shared.set(key, JSON.stringify(value), ttlMs);
        else this.#kept.set(ownerOf(call.principal), key, value, bytes + ENTRY_OVERHEAD_BYTES, ttlMs);
      }
      land(() => value);
      return value;
    } catch (thrown) {
      land(() => {
        throw thrown;
      });
      throw thrown;
    } finally {
      for (const stop of stopListening) stop();
    }
  }
}

/** A hash that ignores the order of keys. Returns `undefined` for a value that can't be compared, such as a `Map`. */
export function cacheKey(value: unknown): string | undefined {
  try {
    return hash('sha256', Buffer.from(spell(value), 'utf16le'), 'base64');
  } catch {
    return undefined;
  }
}

/** A string's length goes before it, which is quicker than escaping it. */
function spell(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (isExactNumber(value)) return `${value}n`;
  if (typeof value === 'number' || typeof value === 'boolean' || value == null) return `${value}`;
  if (value instanceof Date) return `@${value.getTime()}`;
  let members = '';
  if (Array.isArray(value)) {
    for (const item of value) members += `${spell(item)},`;
    return `[${members}]`;
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) throw new TypeError('Not plain data.');
  for (const key of Object.keys(value).sort()) members += `${spell(key)}${spell((value as JsonObject)[key])},`;
  return `{${members}}`;
}
