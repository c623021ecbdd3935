import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor } from '../../core/redaction/redactor.js';
import { SourceLog } from './source-log.js';

const SECRET = 'first-half\nsecond-half';

function open() {
  const redactor = new Redactor();
  redactor.add(SECRET);
  return new SourceLog({ info() {} }, redactor);
}

test('a secret is hidden wherever the writes divide it', () => {
  const text = `key: ${SECRET}\r\ndone\n`;
  fc.assert(
    fc.property(fc.nat(text.length), (at) => {
      const log = open();
      for (const piece of [text.slice(0, at), text.slice(at)]) log.stderr(piece);
      expect(log.lines.map(({ message }) => message)).toEqual(['key: [redacted]', 'done']);
    }),
  );
});

test('a flood keeps only its end', () => {
  const log = open();
  for (let line = 0; line < 50_000; line++) log.stderr(`line ${line}\n`);
  expect([log.lines.length, log.lines.at(-1).message]).toEqual([500, 'line 49999']);
  for (let line = 0; line < 100; line++) log.info('x'.repeat(10_000));
  expect(log.lines).toHaveLength(13);
});
