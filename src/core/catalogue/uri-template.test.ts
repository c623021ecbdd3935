import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileUriTemplate } from './uri-template.js';

test.each([
  ['notes://{id}', 'notes://a%20b', { id: 'a b' }],
  ['notes://{id}', 'notes://a/b', undefined],
  ['notes://{id}', 'notes://', undefined],
  ['notes://{id}', 'notes://%', undefined],
  ['file:///{+path}.md', 'file:///a.md/b.md', { path: 'a.md/b' }],
  ['x://a{/b,c}{.ext}{;v}', 'x://a/1/2.txt;v=3', { b: '1', c: '2', ext: 'txt', v: '3' }],
  ['x://{id}{?q,n}', 'x://1?n=2&other=3', { id: '1', n: '2' }],
  ['x://{id}{?q}', 'x://1', { id: '1' }],
  ['x://{id}{#part}', 'x://1#a/b', { id: '1', part: 'a/b' }],
])('%s reads %s', (template, uri, params) => {
  expect(compileUriTemplate(template)(uri)).toEqual(params);
});

test('any values come back as they went in', () => {
  const value = fc.string({ unit: 'grapheme', minLength: 1 });
  const match = compileUriTemplate('x://{a}/{b}');
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(match(`x://${encodeURIComponent(a)}/${encodeURIComponent(b)}`)).toEqual({ a, b });
    }),
  );
});

test('gives up on an address that nearly matches in very many ways', () => {
  expect(compileUriTemplate('log://{a}-{b}-{c}-{d}.txt')(`log://${'-'.repeat(2000)}`)).toBeUndefined();
});
