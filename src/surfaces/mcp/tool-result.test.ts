import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outcomeOf } from '../../core/outcome.js';
import { toToolResult } from './tool-result.js';

test.each([0, 40_000])('data with %i more characters goes out whole, as text and structured', (length) => {
  const awkward = fc.string({ unit: fc.constantFrom(...'"\\\n\0é東📦a', '\ud800') });
  fc.assert(
    fc.property(fc.dictionary(awkward, awkward, { noNullPrototype: true }), (members) => {
      const data = { ...members, padding: 'x'.repeat(length) };
      expect(toToolResult(outcomeOf({ success: true, data }, {}))).toEqual({
        content: [{ type: 'text', text: JSON.stringify(data) }],
        structuredContent: data,
      });
    }),
  );
});
