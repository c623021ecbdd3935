import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { echoTool } from '../../../test/support/tools.js';
import { ToolRegistry } from '../registry.js';
import { Redactor } from './redactor.js';

const SECRET = 'k3y/with+"odd" chars=';
const secrets = fc
  .string({ unit: 'grapheme', minLength: 16, maxLength: 40 })
  .filter((text) => /[a-z0-9]/i.test(text) && text === text.trim());
const commonSecrets = fc.constantFrom('postgres', '1234', 'text', 'true', 'abc', 'admin123', 'change me', '2024-01-15');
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

function knowing(...secrets) {
  const redactor = new Redactor();
  redactor.add(...secrets);
  return redactor;
}

test('a secret is taken out in any spelling, and its surroundings stay', () => {
  fc.assert(
    fc.property(secrets, fc.constantFrom(...SPELLINGS), (secret, spell) => {
      const [before, after] = knowing(secret)
        .text(`before§${spell(secret)}§after`)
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
      expect(knowing(secret).text(Buffer.from(`${before}${secret}!`).toString('base64'))).toContain('[redacted]');
    }),
  );
});

test('data without the secret is left as it is', () => {
  fc.assert(fc.property(fc.jsonValue(), (value) => void expect(knowing(SECRET).value(value)).toBe(value)));
});

test('a secret that can occur by chance leaves data alone, wherever it occurs', () => {
  const around = fc.stringMatching(/^[a-f\d ,.:="/-]{0,6}$/);
  fc.assert(
    fc.property(commonSecrets, around, around, fc.jsonValue(), (secret, before, after, other) => {
      const text = before + secret + after;
      const value = { type: 'text', text, [text]: [secret, 91234, 1234, true], key: secret, user: secret, other };
      expect(knowing(secret).value(value)).toBe(value);
      expect(knowing(secret).text(JSON.stringify(value))).toBe(JSON.stringify(value));
    }),
    { numRuns: 1000 },
  );
});

const CREDENTIAL_PLACES = [
  (secret) => `postgres://postgres:${encodeURIComponent(secret)}@db/postgres`,
  (secret) => `https://a.test/?key=${encodeURIComponent(secret)}&page=1234`,
  (secret) => `Authorization: Bearer ${secret}\r\nAccept: text`,
  (secret) => `X-Api-Key: ${secret}`,
  (secret) => `DB_USER=postgres\nDB_PASS=${secret}\n`,
  (secret) => `Server=db;Password=${secret};Port=1234`,
  (secret) => `tool --api-key ${secret} --port 1234`,
  (secret) => `ALTER ROLE postgres PASSWORD '${secret}'`,
  (secret) => `<password>${secret}</password>`,
  (secret) => ({ user: 'postgres', clientSecret: secret }),
  (secret) => ({ headers: { authorization: [`token ${secret}`] } }),
  (secret) => ({ env: [{ name: 'PGPASSWORD', value: secret }], args: ['--password', secret] }),
];

test('a secret that can occur by chance is hidden where it stands as a credential, in JSON text too', () => {
  const wrappers = fc.constantFrom(
    (value) => value,
    JSON.stringify,
    (value) => JSON.stringify({ value }, null, 2),
  );
  fc.assert(
    fc.property(commonSecrets, fc.constantFrom(...CREDENTIAL_PLACES), wrappers, (secret, place, wrap) => {
      const expected = JSON.stringify(wrap(place('MASK'))).replaceAll('MASK', '[redacted]');
      expect(JSON.stringify(knowing(secret).value(wrap(place(secret))))).toBe(expected);
    }),
    { numRuns: 2000 },
  );
});

test('a header with any name counts once a credential is sent in it', () => {
  const redactor = knowing('1234');
  redactor.addCarrier('X-Shop');
  expect(redactor.value({ 'x-shop': '1234', 'x-till': '1234' })).toEqual({ 'x-shop': '[redacted]', 'x-till': '1234' });
});

test('a log hides it as a word, but not inside another', () => {
  expect(knowing('1234').forLog('Refused 1234 (a%201234) on port 91234')).toBe(
    'Refused [redacted] (a%20[redacted]) on port 91234',
  );
});

test('JSON keeps its structure and its numbers, whatever the secret', () => {
  const skeleton = (json) => json.replace(/"(?:[^"\\]|\\.)*"/g, '""');
  fc.assert(
    fc.property(fc.json(), fc.nat(), fc.integer({ min: 1, max: 30 }), (json, start, length) => {
      const secret = json.slice(start % json.length).slice(0, length);
      const redacted = knowing(secret).json(json, { isForLog: true });
      expect(() => JSON.parse(redacted)).not.toThrow();
      expect(skeleton(redacted)).toBe(skeleton(json));
    }),
    { numRuns: 1000 },
  );
  const numbers = { password: 1234, text: '{"password": 1234}' };
  expect(knowing('1234').value(numbers)).toBe(numbers);
});

test('bytes stay as they are, but for a secret among them, which is overwritten in place', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.uint8Array(), (before, after) => {
      const image = (middle) => ({ data: Buffer.concat([before, Buffer.from(middle), after]).toString('base64') });
      const byChance = { data: `AAAA1234${image('1234').data}` };
      expect(knowing('1234', SECRET).value(byChance)).toBe(byChance);
      expect(knowing(SECRET).value(image(SECRET))).toEqual(image('*'.repeat(SECRET.length)));
    }),
  );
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
  expect(result).toContain('"redacted":true');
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
    fc.property(
      fc.string({ minLength: 12, maxLength: 40 }).map((text) => text.trim()),
      (secret) => {
        const alone = new Redactor();
        for (const redactor of [alone, crowd]) redactor.hold(secret);
        for (const text of [secret, JSON.stringify(secret), encodeURIComponent(secret), btoa(`a${secret}`)]) {
          expect(crowd.text(text)).toBe(alone.text(text));
        }
        crowd.release(secret);
        expect(crowd.text(secret)).toBe(secret);
      },
    ),
  );
});
