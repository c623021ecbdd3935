import { expect, onTestFinished, test, vi } from 'vitest';
import { startService } from '../../../test/support/service-client.js';
import { Redactor } from '../../core/redaction/redactor.js';
import { openVault } from './vault.js';

const MOUNT = { request_id: '', data: { path: 'kv/', type: 'kv' } };
const secretOf = (length = 100) => JSON.stringify({ request_id: '', data: { a: 'b' } }).padEnd(length);

/** A stand-in for Vault, whose secrets are whatever `answer` stages. */
async function setUp(answer = () => [200, {}, secretOf()]) {
  const { url, seen } = await startService((request) =>
    request.url.startsWith('/v1/kv/') ? answer(request.url.slice(7)) : [200, {}, JSON.stringify(MOUNT)],
  );
  const vault = openVault({ address: url, token: 'token' }, { redactor: new Redactor(), log: { warn() {} } });
  onTestFinished(() => vault.close());
  return { vault, seen };
}

test('an answer may have 16 MiB', async () => {
  const { vault } = await setUp((extra) => [200, {}, secretOf(16 * 2 ** 20 + Number(extra))]);
  expect(await vault.read('kv/0')).toEqual({ a: 'b' });
  await expect(vault.read('kv/1')).rejects.toThrow('16 MiB');
});

test('two redirects are followed', async () => {
  const { vault } = await setUp((left) => (left > 0 ? [307, { location: `${left - 1}` }] : [200, {}, secretOf()]));
  expect(await vault.read('kv/2')).toEqual({ a: 'b' });
  await expect(vault.read('kv/3')).rejects.toThrow('too many redirects');
});

test('1,000 paths may be in use', async () => {
  const vault = openVault({ address: 'not an address' }, { redactor: new Redactor() });
  onTestFinished(() => vault.close());
  const reads = await Promise.allSettled(Array.from({ length: 1001 }, (_, at) => vault.read(`kv/${at}`)));
  expect(reads.findIndex(({ reason }) => reason.message.includes('At most 1000'))).toBe(1000);
});

test('a refresh waits 2 s for a Vault that hangs, and the last values serve', async () => {
  const answer = vi.fn().mockReturnValueOnce([200, {}, secretOf()]);
  const { vault } = await setUp(answer);
  const values = await vault.read('kv/a');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const ended = vi.fn();
  void vault.refresh().then(ended);
  await vi.advanceTimersByTimeAsync(1999);
  expect(ended).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(ended).toHaveBeenCalled();
  expect(vault.read('kv/a')).toBe(values);
});
