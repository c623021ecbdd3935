import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { echoTool } from '../../../test/support/tools.js';
import { ToolRegistry } from '../registry.js';
import { Redactor } from './redactor.js';

const SECRET = 'k3y/with+"odd" chars=';
const secrets = fc.string({ unit: 'grapheme', minLength: 12, maxLength: 40 }).filter((text) => /[a-z0-9]/i.test(text));
const unicodeEscapes = (text) =>
  text.replace(/[^a-z0-9]/gi, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`);
const quoted = (text) => JSON.stringify(text).slice(1, -1);
const SPELLINGS = [
  (text) => text,
  quoted,
  (text) => quoted(quoted(text)),
  (text) => quoted(text).replaceAll('/', '\\/'),
  unicodeEscapes,
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => new URLSearchParams({ '': text }).toString().slice(1),
  (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll("'", '&#39;'),
];

function knowing(secret, source = 'a') {
  const redactor = new Redactor();
  redactor.add(secret, source);
  return redactor;
}

test('a secret is taken out in any spelling, and its surroundings stay', () => {
  fc.assert(
    fc.property(secrets, fc.constantFrom(...SPELLINGS), (secret, spell) => {
      const [before, after] = knowing(secret)
        .text(`before§${spell(secret)}§after`, 'a')
        .split('[redacted]');
      expect(before).toBe('before§');
      // The last character's escape can look like that character with text after it.
      expect(after).toMatch(/^.{0,8}§after$/s);
    }),
    { numRuns: 500 },
  );
});

test('a secret is taken out of base64, wherever it starts', () => {
  fc.assert(
    fc.property(secrets, fc.string(), (secret, before) => {
      expect(knowing(secret).text(Buffer.from(`${before}${secret}!`).toString('base64'), 'a')).toContain('[redacted]');
    }),
  );
});

test('data without the secret is left as it is', () => {
  fc.assert(fc.property(fc.jsonValue(), (value) => void expect(knowing(SECRET).from('a', value)).toBe(value)));
});

test("a secret that could be an ordinary word is hidden in its own source's results and the log, not in others'", () => {
  const redactor = knowing('postgres');
  expect(['a', undefined, 'b'].map((source) => redactor.text('postgres', source))).toEqual([
    '[redacted]',
    '[redacted]',
    'postgres',
  ]);
  expect(knowing(SECRET).text(SECRET, 'b')).toBe('[redacted]');
});

test.each([
  ['data', () => ({ success: true, data: { [SECRET]: [SECRET] }, metadata: { note: SECRET } })],
  ['content', () => ({ content: [{ type: 'text', text: JSON.stringify({ key: SECRET }) }] })],
  ['a failure', () => ({ success: false, error: { code: 'NO', message: SECRET, details: { SECRET } } })],
  ['a thrown error', () => Promise.reject(new Error(`Bad key ${SECRET}`))],
])('no part of a call shows a secret in %s', async (_, finish) => {
  const handler = (_input, { progress, log }) => {
    progress(1, 2, SECRET);
    log('info', { SECRET });
    return finish();
  };
  const registry = new ToolRegistry().register(echoTool('t', { handler }));
  registry.inventory.redactor.add(SECRET);
  const seen = vi.fn();
  registry.use({ onError: (_tool, _input, error) => seen(error.stack, error.message, error.cause) });
  const result = JSON.stringify(await registry.execute('t', {}, { progress: seen, log: seen }));
  expect(result).toContain('[redacted]');
  expect(result + JSON.stringify(seen.mock.calls)).not.toContain('k3y');
});

test('a token of several kilobytes is taken out too', () => {
  const token = 'a/b+c-d.'.repeat(1000);
  const echo = `${token} ${encodeURIComponent(token)} ${JSON.stringify(token).replaceAll('/', '\\/')}`;
  expect(knowing(token).text(echo)).toBe('[redacted] [redacted] "[redacted]"');
});

test('among a thousand secrets, one is hidden as it is when alone', () => {
  const crowd = new Redactor();
  for (let index = 0; index < 1000; index++) crowd.add(`token-${index}-${(index * 2654435761).toString(36)}`);
  fc.assert(
    fc.property(fc.string({ minLength: 12, maxLength: 40 }), (secret) => {
      const alone = new Redactor();
      for (const redactor of [alone, crowd]) redactor.add(secret);
      for (const text of [secret, JSON.stringify(secret), encodeURIComponent(secret), btoa(`a${secret}`)]) {
        expect(crowd.text(text)).toBe(alone.text(text));
      }
      crowd.forget(secret);
      expect(crowd.finds(secret)).toBe(false);
    }),
  );
});
