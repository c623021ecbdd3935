// Joins each entry point's modules into a few files: Node takes longer to find 200 small ones than to run them.
// The single modules stay in dist/ for benchmarks and tests, and dist/.npmignore keeps them out of the package.
//
// A package that the source imports from `devDependencies` is copied into the bundle. These are packages of which
// Toolyard uses a small part, or which are mostly source maps and second builds: together they would install 45 MB.
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
// Kysely is installed because plug-ins use its types, but its code is copied in: loading its 250 files takes 100 ms.
const { kysely: _, ...installed } = { ...manifest.dependencies, ...manifest.peerDependencies };
/** The folders of the packages that were copied in. */
const copied = new Set();

async function bundle(entryPoints) {
  const { metafile } = await build({
    entryPoints,
    outbase: 'dist',
    outdir: 'dist',
    allowOverwrite: true,
    // As deep as core/ and cli/, whose modules find the package's root by a relative path.
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    external: [manifest.name, ...Object.keys(installed)],
    // The CommonJS packages among them need a `require` for Node's own modules.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module';\nconst require = __createRequire(import.meta.url);",
    },
    platform: 'node',
    format: 'esm',
    metafile: true,
  });
  for (const file of Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))) {
    const folder = /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];
    if (folder) copied.add(folder);
  }
  return Object.keys(metafile.outputs);
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = globSync('{licen[cs]e,notice}*', { cwd: folder, caseSensitiveMatch: false, absolute: true });
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(file, 'utf8').trim())].join('\n\n');
}

const MAIN = ['dist/index.js', 'dist/cli/main.js'];
/** The modules that threads and processes start from. */
const started = globSync('dist/**/*.js')
  .flatMap((file) => [...readFileSync(file, 'utf8').matchAll(/\b(?:startWorker|builtPath)\('(.+?)'/g)])
  .map(([, module]) => `dist/${module}`)
  .filter((file) => !MAIN.includes(file));

// Apart, so that what they share with the gateway doesn't cut its chunks smaller.
const code = [...(await bundle(MAIN)), ...(await bundle([...new Set(started)]))];
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', `${[...copied].sort().map(noticeOf).join('\n\n-----\n\n')}\n`);
const types = execSync('npx tsc dist/index.d.ts --ignoreConfig --module nodenext --listFilesOnly', {
  encoding: 'utf8',
});
const shipped = [...code, ...types.trim().split(/\r?\n/)]
  .map((file) => relative('dist', file).replaceAll('\\', '/'))
  .filter((file) => !file.startsWith('..'));
writeFileSync(
  'dist/.npmignore',
  ['*.js', '*.d.ts', '!/console/*', ...shipped.map((file) => `!/${file}`), ''].join('\n'),
);
