// Own accounts: each caller saves a personal token for two sources, and the upstream says whose token it received.
import assert from 'node:assert/strict';
import { REDIRECTED } from '../lib/account.mjs';
import { marked } from './checks.mjs';
import { restClient } from './clients.mjs';
import { newMark } from './wire.mjs';

export const OWN_SOURCES = ['ownService', 'ownRemote'];

/** The serial number of each caller's latest saved token. */
const serials = new Map();

export async function saveNewTokens(wire) {
  const [page, serial] = [await wire.accountPage(), (serials.get(wire.caller) ?? 0) + 1];
  for (const source of OWN_SOURCES) {
    assert.equal(await page.saveToken(source, `personal-token.${wire.caller}.${source}.${serial}`), REDIRECTED);
  }
  serials.set(wire.caller, serial);
}

export async function callWithOwnToken(client, source, mark) {
  const { caller } = client.wire;
  const serial = serials.get(caller);
  const text = await marked(client, `${source}__whoami`, { mark });
  const [, owner, ownSource, ownSerial] = /holder\W+(\w+) (\w+) (\d+)/.exec(text) ?? [];
  assert.deepEqual([owner, ownSource], [caller, source], 'The upstream received the wrong token.');
  assert(Number(ownSerial) >= serial, 'The upstream received a token that had been replaced.');
}

/** A caller without a token must be refused, even while other callers' tokens are in use. */
export async function connectAndDisconnect(wire) {
  const client = restClient(wire);
  await saveNewTokens(wire);
  for (const source of OWN_SOURCES) {
    await callWithOwnToken(client, source, newMark(wire));
    assert.equal(await (await wire.accountPage()).disconnect(source), REDIRECTED);
    const { error } = await client.call(`${source}__whoami`, { mark: newMark(wire) });
    assert.equal(error?.code, 'NOT_CONNECTED', `${source} did not refuse a caller who had disconnected.`);
  }
}
