// Joins each entry point's modules into a few files: Node takes longer to find 200 small ones than to run them.
// The single modules stay in dist/ for benchmarks and tests, and dist/.npmignore keeps them out of the package.
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';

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
    packages: 'external',
    platform: 'node',
    format: 'esm',
    metafile: true,
  });
  return Object.keys(metafile.outputs);
}

const MAIN = ['dist/index.js', 'dist/cli/main.js'];
/** The modules that threads and processes start from. */
const started = globSync('dist/**/*.js')
  .flatMap((file) => [...readFileSync(file, 'utf8').matchAll(/\b(?:startWorker|builtPath)\('(.+?)'/g)])
  .map(([, module]) => `dist/${module}`)
  .filter((file) => !MAIN.includes(file));

// Apart, so that what they share with the gateway doesn't cut its chunks smaller.
const code = [...(await bundle(MAIN)), ...(await bundle([...new Set(started)]))];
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
