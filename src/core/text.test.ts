import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeHidden, escapeHiddenInLines } from './text.js';

test.each([
  ['a line break', '\n', '\\u000a'],
  ['a terminal escape', '\u001b', '\\u001b'],
  ['a change of direction', '\u202e', '\\u202e'],
  ['a no-break space', '\u00a0', '\\u00a0'],
  ['a line separator', '\u2028', '\\u2028'],
  ['a variation selector', '\ufe0f', '\\ufe0f'],
  ['a Hangul filler', '\u3164', '\\u3164'],
  ['a private character', '\ue000', '\\ue000'],
  ['a tag character', '\u{e0041}', '\\udb40\\udc41'],
  ['half a surrogate pair', '\ud800', '\\ud800'],
])('%s is shown as an escape', (_, character, shown) => {
  expect(escapeHidden(`a${character}b`)).toBe(`a${shown}b`);
});

test('visible text is unchanged', () => {
  const text = 'Zoë paid 5 € in 東京 🙂';
  expect(escapeHidden(text)).toBe(text);
});

test('JSON keeps its value and its lines', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'binary' })), (value) => {
      const indented = JSON.stringify(value, null, 2);
      expect(JSON.parse(escapeHidden(JSON.stringify(value)))).toEqual(value);
      expect(JSON.parse(escapeHiddenInLines(indented))).toEqual(value);
      expect(escapeHiddenInLines(indented).split('\n')).toHaveLength(indented.split('\n').length);
    }),
    { seed: 1 },
  );
});
