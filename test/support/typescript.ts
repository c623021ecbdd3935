import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { makeProject } from './cli.js';

/** Compiles each text as a separate module with the real compiler, and returns the errors. */
export function compilerErrors(texts) {
  const compilerOptions = { strict: true, noEmit: true, target: 'es2022', lib: ['es2022'], types: [] };
  const cwd = makeProject({
    ...Object.fromEntries(texts.map((text, index) => [`${index}.ts`, `${text}\nexport {};`])),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
  });
  const { status, stdout, stderr } = spawnSync(resolve('node_modules/.bin/tsc'), { cwd, encoding: 'utf8' });
  return status === 0 ? '' : `${stdout}${stderr}` || 'The compiler did not run.';
}

/** A statement that compiles only if `value` fits the tool's result. It may have more fields than the type shows. */
export function fitsResult(name, value) {
  return `{ const give = <const T>(value: T) => value as Loose<T>;
type Loose<T> = T extends object ? { -readonly [K in keyof T]: Loose<T[K]> } : T;
const result: Awaited<ReturnType<typeof tools.${name}>> = give(${JSON.stringify(value)}); }`;
}
