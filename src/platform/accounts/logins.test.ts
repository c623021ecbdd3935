import { expect, onTestFinished, test } from 'vitest';
import { Redactor } from '../../core/redaction/redactor.js';
import { openSqlite } from '../store/sqlite.js';
import { Store } from '../store/store.js';
import { Logins } from './logins.js';

test("only a person's latest pasted tokens stay redacted, and pasting never exposes someone else's secret", async () => {
  const store = Store.on(async () => openSqlite(':memory:'));
  onTestFinished(() => store.close());
  const redactor = new Redactor();
  const logins = new Logins('token', { store, redactor }, () => ({ name: 'git', url: 'https://git.example.com' }));
  const paste = (id, value) => logins.save({ id, via: 'key', roles: [] }, { token: { value, expiresAt: Infinity } });
  const [gatewayKey, bobs, ...own] = Array.from({ length: 9 }, (_, n) => `ghp_${n}Zk3vQ9xLm2Tb7WcY5rHd8NsA`);

  redactor.add(gatewayKey);
  await paste('bob', bobs);
  for (const token of [gatewayKey, bobs, ...own]) await paste('ada', token);
  expect([gatewayKey, bobs, ...own].filter((token) => redactor.text(token) === token)).toEqual([own[0]]);
});
