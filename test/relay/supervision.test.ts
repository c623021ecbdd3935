import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TO_RECONNECT } from '../../src/platform/backoff.js';
import { rpc, startGateway } from '../support/gateway.js';
import { adjustTimers } from '../support/timers.js';
import { isRunning, modernHttp, olderHttp, program, relayTo } from './upstreams.js';

const SOON = { timeout: 10_000 };
/** How long the gateway waits for an answer to its 2026 probe. */
const PROBE_MS = 3000;

const setProbeWait = (wait) => adjustTimers((ms) => (ms === PROBE_MS ? wait : ms));

async function echo(url, word, server = 'up') {
  const { body } = await rpc(url, 'tools/call', { name: `${server}__echo`, arguments: { word } });
  return { failed: body.result?.isError ?? 'error' in body, text: body.result?.content[0].text ?? body.error.message };
}

test.each([
  ['silent', 0],
  ['exits', Infinity],
])('reaches an older server that meets the probe as "%s"', async (quirk, wait) => {
  setProbeWait(wait);
  const url = await relayTo(program('bare', quirk));
  await expect.poll(async () => (await echo(url, String(Math.random()))).failed, SOON).toBe(false);
});

test('a server of both eras that starts slowly is spoken to in the newer', async () => {
  // No process can start within this wait.
  setProbeWait(0);
  const url = await relayTo(program('modern', 'both'));
  const declared = async () =>
    (await rpc(url, 'tools/call', { name: 'up__capabilities' })).body.result?.content[0].text;
  await expect.poll(declared, { timeout: 20_000 }).toBe('{}');
});

test('a slow 2026 server may reject `initialize` before it answers the probe', async () => {
  const url = await relayTo(program('late'));
  const greeting = async () => (await rpc(url, 'tools/call', { name: 'up__hello' })).body.result?.content[0].text;
  await expect.poll(greeting, { timeout: 20_000 }).toBe('hello');
});

test('an expired session is renewed, and the calls that met it are answered', async () => {
  const sessions = new Map();
  const url = await relayTo({ url: (await olderHttp({ sessions })).url });
  await echo(url, 'first');
  sessions.clear();
  const answers = await Promise.all(['a', 'b', 'c'].map((word) => echo(url, word)));
  expect([answers.map(({ text }) => text), sessions.size]).toEqual([['a', 'b', 'c'], 1]);
});

test.each([
  ['a 2026 server, when their lifetime ends', modernHttp, 60_000],
  ['an older server that has been replaced', olderHttp, 300_000],
])('lists are read again with no word from %s', async (_, start, ms) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const [state, sessions] = [{ ttlMs: start === modernHttp ? ms : undefined }, new Map()];
  const { url } = await start({ state, sessions });
  const { registry, gateway } = await startGateway([], { mcpServers: { up: { url } } });
  await expect.poll(() => registry.get('up__echo'), SOON).toBeDefined();
  state.grown = true;
  sessions.clear();
  vi.advanceTimersByTime(ms * 1.1);
  await expect.poll(() => registry.get('up__grown'), SOON).toBeDefined();
  await gateway.close();
});

test.each([olderHttp, modernHttp])(
  'a server that is down stays listed, says why, and comes back (%#)',
  async (start) => {
    const server = await start();
    const url = await relayTo({ url: server.url });
    await echo(url, 'first');
    server.stop();
    expect(await echo(url, 'down')).toEqual({ failed: true, text: expect.stringContaining('"up" is unavailable') });
    expect((await rpc(url, 'tools/list')).text).toContain('up__echo');
    await start({ port: Number(new URL(server.url).port) });
    await expect.poll(() => echo(url, 'back'), SOON).toEqual({ failed: false, text: 'back' });
  },
);

test('100 kills under load leave no call hanging or wrong, no process, and no harm to a neighbour', async () => {
  adjustTimers((ms) => (ms === TO_RECONNECT.firstMs ? 0 : ms));
  // Four servers share the kills, so that their restarts overlap.
  const victims = ['first', 'second', 'third', 'fourth'];
  const mcpServers = Object.fromEntries([...victims, 'neighbour'].map((name) => [name, program('bare')]));
  const { url, gateway } = await startGateway([], { mcpServers });
  const killed = new Set();
  const faults = [];
  const counts = { answered: 0, failed: 0 };
  let nextWord = 0;

  const load = async (server) => {
    while (killed.size < 100) {
      const word = `w${nextWord++}`;
      const { failed, text } = await echo(url, word, server);
      const [pid, echoed] = text.split(' ');
      const isExcused = server !== 'neighbour' && text.includes(`"${server}" is unavailable`);
      if (failed ? !isExcused : echoed !== word) faults.push(`${server} ${word}: ${text}`);
      counts[failed ? 'failed' : 'answered']++;
      // The pause leaves CPU time for the next server to start.
      if (failed || server === 'neighbour') await sleep(Math.random() * 100);
      else if (killed.size < 100 && !killed.has(pid)) {
        killed.add(pid);
        process.kill(Number(pid), 'SIGKILL');
      }
    }
  };
  await Promise.all(
    Object.keys(mcpServers)
      .flatMap((server) => [server, server, server])
      .map(load),
  );
  expect(faults).toEqual([]);
  expect(Math.min(counts.answered, counts.failed)).toBeGreaterThan(100);

  await expect.poll(() => [...killed].filter(isRunning), SOON).toEqual([]);
  for (const server of victims) {
    await expect.poll(async () => (await echo(url, `w${nextWord++}`, server)).failed, SOON).toBe(false);
  }
  const last = await Promise.all(Object.keys(mcpServers).map((server) => echo(url, 'last', server)));
  await gateway.close();
  expect(last.map(({ text }) => text.split(' ')[0]).filter(isRunning)).toEqual([]);
}, 90_000);
