import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../../../test/support/cli.js';
import { startRedis } from '../../../test/support/replicas.js';
import { RedisLimiter } from './limiter.js';
import { RedisLink } from './redis.js';

/** No lease can end in real time during the test. Only `passLeases` ages it. */
const LEASE_MS = 600_000;
const STEP_MS = LEASE_MS / 4;

test('a slot is held across replicas until it is released, or its replica is gone', async (context) => {
  const { url } = await startRedis(context);
  const links = await Promise.all([0, 1].map(() => RedisLink.open(url, console)));
  onTestFinished(() => Promise.all(links.map((link) => link.close())));
  await eventually(() => Promise.all(links.map(({ client }) => client.ping())));
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const [one, other] = links.map((link) => new RedisLimiter(link, LEASE_MS));
  const { client: redis, prefix } = links[1];
  const slots = `${prefix}slots:ada`;
  const isRefused = (holding, code) => expect(holding).rejects.toMatchObject({ info: { code } });

  /** The clock of Redis can't be moved forward, so this moves each lease's end back instead. */
  async function passLeases(count) {
    for (let passed = 0; passed < count * LEASE_MS; passed += STEP_MS) {
      for (const id of await redis.zrange(slots, 0, -1)) await redis.zincrby(slots, -STEP_MS, id);
      vi.advanceTimersByTime(STEP_MS);
      // Redis answers in order, so any renewal is done once the ping returns.
      await links[0].client.ping().catch(() => {});
    }
  }

  (await one.hold('ada', 1))();
  await passLeases(0.5);
  await one.hold('ada', 1);
  expect(await redis.pttl(slots)).toBeGreaterThan(LEASE_MS - STEP_MS);
  await passLeases(1.5);
  await isRefused(other.hold('ada', 1), 'RATE_LIMITED');
  await other.hold('bob', 1);

  links[0].client.disconnect();
  await isRefused(one.hold('eve', 1), 'UNAVAILABLE');
  await passLeases(0.75);
  await isRefused(other.hold('ada', 1), 'RATE_LIMITED');
  await passLeases(0.25);
  await other.hold('ada', 1);
});
