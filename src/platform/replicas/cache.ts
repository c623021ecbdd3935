import type { SharedCache } from '../../core/call-cache.js';
import type { RedisLink } from './redis.js';
import type { Seal } from './seal.js';

/** While Redis is down, every read is a cache miss and writes are dropped. */
export function redisCache(redis: RedisLink, seal: Seal, namespace: string): SharedCache {
  const start = `${redis.prefix}cache:${namespace}:`;
  return {
    async get(key) {
      const sealed = await redis.client.getBuffer(start + key).catch(() => null);
      return (sealed && seal.open(start + key, sealed)?.toString()) ?? null;
    },
    set: (key, text, ttlMs) =>
      redis
        .write((client) => client.set(start + key, seal.put(start + key, text), 'PX', Math.ceil(ttlMs)))
        .catch(() => {}),
  };
}
