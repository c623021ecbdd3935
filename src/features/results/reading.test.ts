import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cut } from '../../core/text.js';
import { findLines } from './find.js';
import { shapeOf } from './shape.js';

const piece = fc.constantFrom('a', 'A', '.*', '\n', '\r\n', 'é', '😀', '😀'.repeat(120), ' '.repeat(199));
const textOf = (constraints) => fc.array(piece, constraints).map((pieces) => pieces.join(''));

test('finding again from each offset shows every line with a match, in whole characters', () => {
  fc.assert(
    fc.property(textOf({ maxLength: 40 }), fc.constantFrom('a', '.*', '😀', 'é'), (text, find) => {
      const lines = new Set();
      for (let offset = 0; offset >= 0; ) {
        const [shown, note = ''] = findLines(text, { find, offset, maxBytes: 1024 });
        expect(shown.isWellFormed()).toBe(true);
        for (const [, line] of shown.matchAll(/^(\d+):\d+: /gm)) lines.add(Number(line));
        const next = Number(/offset (\d+)/.exec(note)?.[1] ?? -1);
        expect(next).not.toBe(offset);
        offset = next;
      }
      const matching = text.split('\n').flatMap((line, index) => (line.toLowerCase().includes(find) ? index + 1 : []));
      expect([...lines]).toEqual(matching);
    }),
  );
});

test('any JSON has a shape that fits', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.integer({ min: 1, max: 800 }), (data, maxBytes) => {
      expect(Buffer.byteLength(shapeOf(data, maxBytes).replace(/…$/, ''))).toBeLessThanOrEqual(maxBytes);
    }),
  );
});

test('a cut keeps the whole characters that fit', () => {
  fc.assert(
    fc.property(textOf(), fc.nat(600), (text, maxBytes) => {
      const kept = cut(text, maxBytes).replace(/…$/, '');
      expect([text.startsWith(kept), kept.isWellFormed()]).toEqual([true, true]);
      expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(maxBytes);
      expect(Buffer.byteLength(kept)).toBeGreaterThanOrEqual(Math.min(Buffer.byteLength(text), maxBytes - 3));
    }),
  );
});
