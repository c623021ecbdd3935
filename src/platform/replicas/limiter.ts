import { randomUUID } from 'node:crypto';
import { type Limiter, rateLimited, tooManyAtOnce, WINDOW_MS } from '../../core/access/rate-limit.js';
import type { RedisLink } from './redis.js';

/** A slot expires if it is not renewed for this long, which frees the slots of a crashed replica. */
const LEASE_MS = 10_000;

const COUNT = `
  local calls = redis.call('incr', KEYS[1])
  if calls == 1 then redis.call('pexpire', KEYS[1], ARGV[1]) end
  return {calls, redis.call('pttl', KEYS[1])}`;

/** Takes or renews a slot. The script uses Redis's clock, because the replicas' clocks may differ. */
const LEASE = `
  local time = redis.call('time')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  redis.call('zremrangebyscore', KEYS[1], 0, now)
  if not redis.call('zscore', KEYS[1], ARGV[1]) and redis.call('zcard', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
  redis.call('zadd', KEYS[1], now + ARGV[3], ARGV[1])
  redis.call('pexpire', KEYS[1], ARGV[3])
  return 1`;

/** Rate and concurrency limits that all replicas share. While Redis is down, calls that have a limit are rejected. */
export class RedisLimiter implements Limiter {
  constructor(
    private readonly redis: RedisLink,
    private readonly leaseMs = LEASE_MS,
  ) {}

  async take(key: string, callsPerMinute: number): Promise<void> {
    const window = `${this.redis.prefix}calls:${key}`;
    const counted = await this.redis.write((client) => client.eval(COUNT, 1, window, WINDOW_MS));
    const [calls, remainingMs] = counted as [number, number];
    if (calls > callsPerMinute) throw rateLimited(callsPerMinute, remainingMs);
  }

  async hold(key: string, limit: number): Promise<() => void> {
    const [slots, id] = [`${this.redis.prefix}slots:${key}`, randomUUID()];
    const lease = (): Promise<unknown> =>
      this.redis.write((client) => client.eval(LEASE, 1, slots, id, limit, this.leaseMs));
    if (!(await lease())) throw tooManyAtOnce(limit);
    const renewal = setInterval(() => lease().catch(() => {}), this.leaseMs / 4).unref();
    return () => {
      clearInterval(renewal);
      // If this fails, the lease runs out.
      this.redis.client.zrem(slots, id).catch(() => {});
    };
  }
}
