// What replicas have in common through Redis. Loaded only when `redis` is set.
import { hash } from 'node:crypto';
import type { Limiter } from '../core/access/rate-limit.js';
import type { SharedCache } from '../core/call-cache.js';
import type { Logger } from '../core/logger.js';
import { withoutMark } from '../platform/config/placeholders.js';
import { redisCache } from '../platform/replicas/cache.js';
import { Forwarder } from '../platform/replicas/forwarder.js';
import { RedisLimiter } from '../platform/replicas/limiter.js';
import { RedisLink } from '../platform/replicas/redis.js';
import { Seal } from '../platform/replicas/seal.js';
import type { Store } from '../platform/store/store.js';
import type { Configuration } from './configuration.js';
import type { Settings } from './settings.js';

export interface Sharing {
  readonly limiter: Limiter;
  /** The cache is keyed by the sources' settings, because other settings may give other results. */
  cacheFor(configuration: Configuration): SharedCache;
  openForwarder(): Promise<Forwarder>;
  close(): Promise<void>;
}

export async function openSharing(
  url: string,
  store: Store,
  log: Logger,
  isolatesCallers: () => boolean,
): Promise<Sharing> {
  const [redis, seal] = await Promise.all([RedisLink.open(url, log), Seal.from(store, log)]);
  return {
    limiter: new RedisLimiter(redis),
    cacheFor({ plugins, settings }) {
      const sources = plugins.filter(({ kind }) => kind === 'source').map(({ key }) => settings[key as keyof Settings]);
      return redisCache(redis, seal, hash('sha256', withoutMark(JSON.stringify(sources)), 'base64'));
    },
    openForwarder: () => Forwarder.open(redis, seal, isolatesCallers),
    close() {
      seal.close();
      return redis.close();
    },
  };
}
