import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeProject, writeFiles } from '../../../../test/support/cli.js';
import { classFileOf, zipOf } from '../../../../test/support/jars.js';
import { Scanner } from './scanner.js';

const SCRIPT = Buffer.from('#!/bin/sh\nexec java -jar "$0"\n');
const classes = (from, names, folder = '') =>
  Object.fromEntries([...names].map((name) => [`${folder}${name}.class`, classFileOf(name, from)]));

async function outcomeOf(scanner) {
  const { classes, skipped } = await scanner.current();
  for (const [name, found] of classes) expect(found.read()).toEqual(classFileOf(name, found.summary.superName));
  const origins = Object.fromEntries([...classes].map(([name, { summary }]) => [name, summary.superName]));
  return { origins, skipped: skipped.lines };
}

const scan = (files, classpath = Object.keys(files), release = 25) =>
  outcomeOf(new Scanner({ directory: makeProject(files), classpath, release }));

test('the first on the classpath wins, across folders and wildcards', async () => {
  const files = {
    ...classes('folder', 'A', 'core/classes/'),
    'lib (x86)/b.JAR': zipOf(classes('b', 'ABC')),
    'lib (x86)/a.jar': zipOf(classes('a', 'AB')),
    'lib (x86)/readme.txt': 'Not a jar.',
    'app-1.0.war': zipOf(classes('war', 'CD', 'WEB-INF/classes/')),
  };
  expect(await scan(files, ['*/classes', 'lib (x86)/*', 'app-*.war'])).toEqual({
    origins: { A: 'folder', B: 'a', C: 'b', D: 'war' },
    skipped: [],
  });
});

test.each(['Mes données', '[a-z]', '{a,b}', '(x|y)', '!not', '+(a) @b', 'a?', '50% #1', '$^'])(
  'a folder may be named %s',
  async (name) => {
    const root = makeProject({
      ...classes('folder', 'A', `${name}/${name}/classes/`),
      ...classes('glob', 'É', `${name}/${name}/core/out/`),
      [`${name}/${name}/lib/${name}.jar`]: zipOf(classes('jar', 'B')),
    });
    const directory = join(root, name);
    for (const start of [name, join(directory, name), `../${name}/${name}`]) {
      const classpath = ['classes', '*/out', 'lib/*'].map((end) => `${start}/${end}`);
      expect(await outcomeOf(new Scanner({ directory, classpath, release: 25 })), start).toEqual({
        origins: { A: 'folder', É: 'glob', B: 'jar' },
        skipped: [],
      });
    }
  },
);

test("follows a manifest's Class-Path as a JVM does: depth first, once each, past what is missing", async () => {
  const jar = (from, names, classPath) =>
    zipOf({ 'META-INF/MANIFEST.MF': `Class-Path: ${classPath}\r\n`, ...classes(from, names) });
  const files = {
    'app.jar': jar('app', 'A', 'gone.jar . 50%.jar lib/my%20fir\r\n st.jar  lib/second.jar'),
    'lib/my first.jar': jar('first', 'AB', 'deep.jar ../app.jar'),
    'lib/deep.jar': zipOf(classes('deep', 'BC')),
    'lib/second.jar': zipOf(classes('second', 'CD')),
    'last.jar': zipOf(classes('last', 'DE')),
  };
  expect(await scan(files, ['app.jar', 'last.jar'])).toEqual({
    origins: { A: 'app', B: 'first', C: 'deep', D: 'second', E: 'last' },
    skipped: [],
  });
});

test('any manifest leaves the classes readable', async () => {
  const unit = fc.constantFrom('Class-Path: ', '\r', '\n', ' ', '%', '%00', 'é', ':', 'jar', 'jar/x', '#', '\0');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (manifest) => {
      const jar = zipOf({ 'META-INF/MANIFEST.MF': `Class-Path: ${manifest}`, ...classes('good', 'A') });
      expect(await scan({ jar })).toEqual({ origins: { A: 'good' }, skipped: [] });
    }),
  );
});

test('names twenty skipped files, and counts the rest', async () => {
  const missing = Array.from({ length: 21 }, (_, index) => `${index}.jar`);
  expect((await scan({}, missing.slice(1))).skipped.at(-1)).toMatch(/^20.jar/);
  expect((await scan({}, missing)).skipped.slice(19)).toEqual([expect.stringMatching(/^19.jar/), 'And 1 more.']);
});

test('every form of archive gives the same classes', async () => {
  const form = fc.record({
    stored: fc.boolean(),
    zip64: fc.boolean(),
    comment: fc.constantFrom('', 'Built today', `PK\x05\x06${'\0'.repeat(30)}`),
  });
  await fc.assert(
    fc.asyncProperty(
      form,
      form,
      fc.boolean(),
      fc.constantFrom('BOOT-INF', 'WEB-INF'),
      async (outer, inner, script, top) => {
        const files = {
          [`${top}/lib/z.jar`]: zipOf(classes('z', 'AB'), inner),
          [`${top}/lib/a.jar`]: zipOf(classes('a', 'BC'), inner),
          ...classes('own', 'A', `${top}/classes/`),
        };
        const app = Buffer.concat([...(script ? [SCRIPT] : []), zipOf(files, outer)]);
        expect(await scan({ app })).toEqual({ origins: { A: 'own', B: 'z', C: 'a' }, skipped: [] });
      },
    ),
    { numRuns: 60 },
  );
});

test('an unpacked Spring Boot jar follows its index', async () => {
  const files = {
    ...classes('own', 'A', 'BOOT-INF/classes/'),
    'BOOT-INF/lib/a.jar': zipOf(classes('a', 'BC')),
    'BOOT-INF/lib/z.jar': zipOf(classes('z', 'AB')),
    'BOOT-INF/classpath.idx': '- "BOOT-INF/lib/z.jar"\r\n- "BOOT-INF/lib/a.jar"\r\n',
  };
  expect(await scan(files, ['.'])).toEqual({ origins: { A: 'own', B: 'z', C: 'a' }, skipped: [] });
});

test.each([
  ['Multi-Release: true\r\n', 25, 'v21'],
  ['multi-release: TRUE\n', 17, 'v9'],
  ['Multi-Release: true\r\n', 8, 'base'],
  ['Multi-Release: false\r\n', 25, 'base'],
  ['Manifest-Version: 1.0\r\n\r\nName: a\r\nMulti-Release: true\r\n', 25, 'base'],
])('a jar whose manifest is %j, read for Java %i', async (manifest, release, origin) => {
  const versions = [21, 26, 9].map((version) => classes(`v${version}`, 'A', `META-INF/versions/${version}/`));
  const jar = zipOf(Object.assign({ 'META-INF/MANIFEST.MF': manifest }, ...versions, classes('base', 'A')));
  expect(await scan({ jar }, ['jar'], release)).toEqual({ origins: { A: origin }, skipped: [] });
});

test('follows rebuilds, and keeps its scan while nothing changes', async () => {
  const directory = makeProject({ 'lib/a.jar': zipOf(classes('old', 'A')), ...classes('old', 'B', 'out/') });
  const scanner = new Scanner({ directory, classpath: ['lib/*', 'out'], release: 25 });
  expect(await scanner.current()).toBe(await scanner.current());
  writeFiles(directory, { 'lib/a.jar': zipOf(classes('newer', 'A')), ...classes('newer', 'B', 'out/') });
  expect((await outcomeOf(scanner)).origins).toEqual({ A: 'newer', B: 'newer' });
  rmSync(join(directory, 'lib/a.jar'));
  writeFiles(directory, { 'lib/c.jar': zipOf(classes('added', 'C')) });
  expect((await outcomeOf(scanner)).origins).toEqual({ B: 'newer', C: 'added' });
});

test('names what it skips, and reads the rest', async () => {
  const files = {
    'cut.jar': zipOf(classes('cut', 'A')).subarray(0, -30),
    'app.jar': zipOf({
      'Text.class': 'Not a class.',
      'Crc.class': { content: classFileOf('Crc'), crc: 1 },
      'Liar.class': { content: Buffer.alloc(2 ** 22), size: 100 },
      'Huge.class': { content: '', size: 2 ** 25 },
      'elsewhere/B.class': classFileOf('B'),
      ...classes('app', 'A'),
      'BOOT-INF/lib/bad.jar': 'Not a jar.',
      'BOOT-INF/lib/deep.jar': zipOf({ 'BOOT-INF/lib/deeper.jar': zipOf(classes('deeper', 'C')) }),
    }),
  };
  const { origins, skipped } = await scan(files, ['gone.jar', 'none/*', ...Object.keys(files)]);
  expect(origins).toEqual({ A: 'app' });
  expect(skipped.sort()).toEqual(
    [
      /^app.jar!\/BOOT-INF\/lib\/bad.jar: It is not a zip/,
      /deep.jar!\/BOOT-INF\/lib\/deeper.jar: .*nested/,
      /Crc.class: .*checksum/,
      /Huge.class: .*16 MiB/,
      /Liar.class: .*declared size/,
      /Text.class: /,
      /elsewhere\/B.class: It holds B,/,
      /^cut.jar: .*cut short/,
      /^gone.jar: There is no such/,
      /^none\/\*: No jar matches/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test('refuses an archive whose libraries together inflate past the limit', async () => {
  const library = zipOf({ 'A.class': { content: '', size: 2 ** 30 } });
  const app = zipOf({ 'WEB-INF/lib/a.jar': library, 'WEB-INF/lib/b.jar': library, ...classes('own', 'B') });
  expect(await scan({ app })).toEqual({ origins: {}, skipped: ['app: It inflates past the limit of 2 GiB.'] });
});

test('damage anywhere in an archive never gives a wrong class', async () => {
  const whole = zipOf({ ...classes('good', 'AB'), 'BOOT-INF/lib/a.jar': zipOf(classes('good', 'C'), { zip64: true }) });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 }),
      async (edits) => {
        const app = Buffer.from(whole);
        for (const [at, value] of edits) app[at] = value;
        const { origins, skipped } = await scan({ app });
        expect({ A: 'good', B: 'good', C: 'good' }).toMatchObject(origins);
        expect(skipped.join()).not.toMatch(/out of range|outside buffer/);
      },
    ),
    { numRuns: 300 },
  );
});

test('reads a jar of many batches', async () => {
  const names = Array.from({ length: 150 }, (_, index) => `C${index}`);
  const parent = 'p'.repeat(40_000);
  const directory = makeProject({ jar: zipOf(classes(parent, names)) });
  const { classes: found } = await new Scanner({ directory, classpath: ['jar'], release: 25 }).current();
  expect([...found.keys()]).toEqual(names);
});
