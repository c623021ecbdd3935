// Turns a user's module into code that jiti can run, and that behaves as it would under Node.
import { compileFunction } from 'node:vm';
import type { TransformOptions, TransformResult } from 'jiti';
import { requirePackage } from '../../core/require-package.js';

export const { createJiti } = requirePackage<typeof import('jiti')>('jiti');

const transpiler = createJiti(import.meta.url, { fsCache: false });

/**
 * jiti hands an importer a proxy that remembers the first value of each export, so an `export let` would
 * never change. With this, each module points to its real exports, and follows that pointer in its imports.
 * It is one line, which keeps the line numbers of errors true.
 */
const LIVE_EXPORTS =
  '"use strict"; { const real = Symbol.for("toolyard.exports"), load = jitiImport; ' +
  'Object.defineProperty(exports, real, { value: exports }); ' +
  'jitiImport = async (...args) => { const module = await load(...args); return module?.[real] ?? module; }; }';

/** As in Node, a `.js` file is CommonJS if it compiles as that. */
export function isCommonJs(file: string, source: string): boolean {
  if (!file.endsWith('.js')) return file.endsWith('.cjs');
  try {
    compileFunction(source, ['exports', 'require', 'module', '__filename', '__dirname']);
    return true;
  } catch {
    return false;
  }
}

export function transform(options: TransformOptions): TransformResult {
  const { filename = '', source } = options;
  // Transpiling would make it strict. Only `import()` and `import.meta` need that.
  if (isCommonJs(filename, source) && !/\bimport\b/.test(source)) return { code: source };
  return { code: LIVE_EXPORTS + transpiler.transform(options) };
}
