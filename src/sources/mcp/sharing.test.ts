import { expect, onTestFinished, test, vi } from 'vitest';
import { RawJson } from '../../core/raw-json.js';
import { IDLE_MS, MAX_CALLERS, PerCaller, YIELD_MS } from './sharing.js';
import { Watchers } from './supervisor.js';

test("callers' own connections are bounded in number, and closed once unused", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const close = vi.fn();
  const upstream = new PerCaller('up', {
    start: () => ({ request: async () => ({}), watchers: new Watchers(() => {}) }),
    end: close,
  });
  const call = async (id) => upstream.request({}, { principal: { via: 'key', id } });

  const stopWatching = upstream.watch('notes://1', { via: 'key', id: 0 }, () => {});
  for (let id = 1; id < MAX_CALLERS; id++) await call(id);
  await expect(call('late')).rejects.toMatchObject({ code: 'UNAVAILABLE' });

  vi.advanceTimersByTime(IDLE_MS - 1);
  await call(1);
  vi.advanceTimersByTime(1);
  expect(close).toHaveBeenCalledTimes(MAX_CALLERS - 2);

  await call('late');
  stopWatching();
  vi.advanceTimersByTime(IDLE_MS);
  expect(close).toHaveBeenCalledTimes(MAX_CALLERS + 1);
});

test('at the bound, the connection that has been idle longest makes way, once it has been idle a while', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ended = [];
  let started = 0;
  const start = () => ({ number: started++, request: async () => ({}) });
  const upstream = new PerCaller('up', { start, end: ({ number }) => ended.push(number) });
  const call = (id) => upstream.request({}, { principal: { via: 'key', id } });
  await Promise.all(Array.from({ length: 50 }, (_, id) => call(id)));
  vi.advanceTimersByTime(1);
  for (let id = 0; id < MAX_CALLERS; id++) if (id !== 7) await call(id);
  vi.advanceTimersByTime(YIELD_MS - 2);
  await expect(call('late')).rejects.toThrow('which is the limit');
  vi.advanceTimersByTime(2);
  await call('late');
  expect(ended).toEqual([7]);
});

test('1,000 callers may bring their own credentials to an HTTP server', async () => {
  const host = { credentialsOf: () => ({ fill: async (settings) => settings }) };
  const start = () => ({ request: async () => ({}), close: async () => {} });
  const upstream = new PerCaller('up', { isRemote: true, start, end() {}, personal: { settings: {}, host } });
  onTestFinished(() => upstream.close());
  const call = (id) => upstream.request({}, { principal: { via: 'key', id } });
  for (let id = 0; id < 1000; id++) await call(id);
  await expect(call('late')).rejects.toMatchObject({ code: 'UNAVAILABLE' });
});

test('a large error about a port in use gets the advice to share the server', async () => {
  const text = `EADDRINUSE ${'log '.repeat(1000)}`;
  const content = RawJson.of(Buffer.from(JSON.stringify([{ type: 'text', text }])));
  const start = () => ({ connection: {}, request: async () => ({ isError: true, content }) });
  const upstream = new PerCaller('up', { start, end() {} });
  onTestFinished(() => upstream.close());
  const call = (id) => upstream.request({}, { principal: { via: 'key', id } });
  expect((await call('ann')).content).toBe(content);
  expect((await call('bob')).content).toMatchObject([{ text }, { text: expect.stringContaining('isolation: shared') }]);
});
