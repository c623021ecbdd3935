import { expect, onTestFinished, test, vi } from 'vitest';
import { ToolError } from '../core/errors.js';
import { Redactor } from '../core/redaction/redactor.js';
import { Health } from './health.js';

test('checks after a failed call, then less and less often, and not at all while it works or once closed', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const check = vi.fn(async () => {});
  const host = { redactor: new Redactor(), changed: vi.fn() };
  host.redactor.add('the-password');
  const health = new Health(check, host);
  const fail = (code) => expect(health.watch(Promise.reject(new ToolError(code, 'No.')))).rejects.toThrow('No.');
  const after = async (seconds) => {
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    return [health.problem, check.mock.calls.length, host.changed.mock.calls.length];
  };
  expect(await after(600)).toEqual([undefined, 1, 0]);

  check.mockRejectedValue(new Error('Wrong: the-password'));
  await fail('QUERY_FAILED');
  expect(await after(0)).toEqual([undefined, 1, 0]);
  await fail('UNAVAILABLE');
  expect(await after(1 + 2 + 4 + 8 + 16 + 32 + 60 + 60)).toEqual(['Wrong: [redacted]', 10, 1]);

  check.mockResolvedValue();
  await health.watch(Promise.resolve());
  expect(await after(600)).toEqual([undefined, 11, 2]);
  health.close();
  await fail('UNAVAILABLE');
  expect(await after(600)).toEqual([undefined, 11, 2]);
});
