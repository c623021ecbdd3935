// Turns a user's module into code that jiti can run, and that behaves as it would under Node.
import { compileFunction } from 'node:vm';
import type { TransformOptions, TransformResult } from 'jiti';
import { requirePackage } from '../../core/require-package.js';

export const { createJiti } = requirePackage<typeof import('jiti')>('jiti');

const transpiler = createJiti(import.meta.url, { fsCache: false });

/** The name under which transpiled code finds the loader. */
export const LINKER = 'toolyard:link';
/** This has no newline, so that line numbers in errors stay correct. */
const PROLOGUE = `"use strict"; jitiImport = require("${LINKER}")(exports, jitiImport);`;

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
  // Transpiling would turn on strict mode, so CommonJS is transpiled only if it may use `import()` or `import.meta`.
  if (!/\bimport\b/.test(source) && isCommonJs(filename, source)) return { code: source };
  return { code: PROLOGUE + transpiler.transform(options) };
}
