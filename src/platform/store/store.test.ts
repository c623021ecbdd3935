import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'kysely';
import Libsql from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeProject } from '../../../test/support/cli.js';
import { DEFAULT_RESULT_SETTINGS } from '../../features/results/plugin.js';
import { ResultRepository } from '../../features/results/repository.js';
import { openSqlite } from './sqlite.js';
import { Store } from './store.js';

function storeAt(file) {
  const store = Store.on(() => openSqlite(file));
  onTestFinished(() => store.close());
  return store;
}
const countResults = (store) =>
  store.use(async (database) => (await database.selectFrom('results').selectAll().execute()).length);

test('a full disk is an error, leaves no part of the result, and passes', async () => {
  const store = storeAt(`${makeProject()}/db`);
  const results = new ResultRepository(store, DEFAULT_RESULT_SETTINGS);
  await store.use((database) => sql`pragma max_page_count = 500`.execute(database));
  await expect(results.save('one', 'text/plain', Buffer.alloc(5e6))).rejects.toThrow('disk is full');
  expect(await countResults(store)).toBe(0);
  await results.save('one', 'text/plain', Buffer.alloc(1e5));
  expect(await countResults(store)).toBe(1);
});

test('a transaction that is open when the store closes fails, writes nothing and frees the lock', async () => {
  const file = `${makeProject()}/db`;
  const store = storeAt(file);
  const interrupted = store.transact(async (database) => {
    await database.insertInto('signing_keys').values({ name: 'links', key: 'k' }).execute();
    await store.close();
  });
  await expect(interrupted).rejects.toThrow('not open');
  expect(await storeAt(file).transact((database) => database.selectFrom('signing_keys').selectAll().execute())).toEqual(
    [],
  );
});

test('a write waits 10 s for another process, and holds up nothing meanwhile', async () => {
  const file = `${makeProject()}/db`;
  const store = storeAt(file);
  await countResults(store);
  const other = new Libsql(file);
  onTestFinished(() => other.close());
  other.exec('begin immediate');
  const write = () => store.transact(async () => 'written');
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());

  const late = write();
  await nextTurn();
  vi.advanceTimersByTime(10_001);
  await expect(late).rejects.toThrow('locked');
  const inTime = write();
  await nextTurn();
  vi.advanceTimersByTime(9999);
  other.exec('commit');
  expect(await inTime).toBe('written');
});

test('a store from a later release is refused, and so is a file that is no store', async () => {
  const folder = makeProject();
  await storeAt(`${folder}/db`).use((database) => database.updateTable('store_version').set({ version: 99 }).execute());
  await expect(countResults(storeAt(`${folder}/db`))).rejects.toThrow('Upgrade Toolyard');
  writeFileSync(`${folder}/notes`, 'Not a database. '.repeat(100));
  await expect(countResults(storeAt(`${folder}/notes`))).rejects.toThrow('not a database');
});

test.runIf(process.platform === 'linux')("opening a store again keeps the first connection's locks", async () => {
  const file = join(makeProject(), 'state.db');
  const [first, second] = [Store.on(() => openSqlite(file)), Store.on(() => openSqlite(file))];
  onTestFinished(() => Promise.all([first.close(), second.close()]));
  for (const store of [first, second]) await store.use(async () => {});
  expect(readFileSync('/proc/locks', 'utf8')).toMatch(new RegExp(` ${process.pid} \\S+:${statSync(file).ino} `));
});
