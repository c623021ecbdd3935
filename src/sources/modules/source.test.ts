import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeProject, toolSource } from '../../../test/support/cli.js';
import { ToolRegistry } from '../../core/registry.js';
import { openModules } from './source.js';

function open(file, text, others = {}) {
  return openModules(
    [file],
    {
      directory: makeProject({ [file]: text, ...others }),
      inventory: new ToolRegistry().inventory,
      log: { warn() {} },
      dependsOn() {},
    },
    () => [],
  );
}

test.for([
  [59_999, 't'],
  [60_001, expect.stringMatching(/slow\.ts: Still loading after 60 s\.$/)],
])('a module that loads for %i ms', async ([ms, expected]) => {
  await import('toolyard');
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const opening = open('slow.ts', `await new Promise((r) => setTimeout(r, ${ms})); export default ${toolSource('t')};`);
  const outcome = opening.then(
    ({ entries }) => entries[0].name,
    ({ message }) => message,
  );
  await vi.advanceTimersByTimeAsync(ms);
  expect(await outcome).toEqual(expected);
});

test('a CommonJS handler can `require` an ES module when it is called', async () => {
  const tool =
    "exports.tool = { name: 't', description: 'T', inputSchema: { type: 'object' }, handler: () => require('./late.mjs').answer };";
  const { entries } = await open('a.cjs', tool, { 'late.mjs': 'export const answer = 42;' });
  expect(entries[0].handler()).toBe(42);
});

test('with an empty XDG_CACHE_HOME, compiled modules are cached in the home folder', async () => {
  const home = makeProject({});
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_CACHE_HOME', '');
  onTestFinished(() => vi.unstubAllEnvs());
  await open('a.ts', `export default ${toolSource('t')};`);
  expect(existsSync(join(home, '.cache', 'toolyard'))).toBe(true);
});

test('any text loads, or fails in one line that names its file', async () => {
  const pieces = ['export ', 'default ', 'import ', 'throw ', 'null', 'await ', '"./b"', 'module.exports=', 'a', '1'];
  const text = fc.string({ unit: fc.constantFrom(...pieces, ...'{}[]();=`/*#!\n\r\uFEFF'), maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom('a.ts', 'a.js', 'a.mjs', 'a.cjs'), text, (file, text) =>
      open(file, text).then(
        ({ entries }) => void expect(entries).toEqual([]),
        ({ message }) => void expect(message).toMatch(/^Can't load \S*a\.\w+: .+$/),
      ),
    ),
    { numRuns: 40 },
  );
});
