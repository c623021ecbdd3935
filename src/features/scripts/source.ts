// Accepts code in the various forms that models write. Every step preserves line numbers.
import { EvalFlags, type QuickJS } from 'quickjs-wasi';
import { transform } from 'sucrase';

/** The file name in a stack. */
export const SCRIPT_NAME = 'script';

const MODULE_SYNTAX = /(^|[;}])[ \t]*(export|import)\b/m;
/** Parsed as statements, these would be a block or a function that is never called. */
const MAY_BE_EXPRESSION = /^\s*(\{|(async\s+)?function\b)/;
const DECLARES_MAIN = /^(export )?((async )?function|const) main\b/m;

/** Returns bytecode that evaluates to a promise of `{ value }`. */
export function compileScript(vm: QuickJS, given: string): Uint8Array {
  const code = withoutFence(given);
  const compile = (script: string): Uint8Array => vm.compile(script, SCRIPT_NAME, EvalFlags.ASYNC);
  if (MAY_BE_EXPRESSION.test(code)) {
    try {
      return compile(toJavaScript(`(${code.trimEnd().replace(/;$/, '')}\n)`));
    } catch {
      // The code is not an expression, so compile it as statements.
    }
  }
  const isMainUncalled = DECLARES_MAIN.test(code) && code.match(/(?<![\w$.'"/-])main\b/g)?.length === 1;
  const script = toJavaScript(code) + (isMainUncalled ? '\n;main' : '');
  try {
    return compile(script);
  } catch {
    // A top-level `return` needs a wrapping function. `evalCode` reports any other syntax error, with its line.
    const body = `(async () => {${script}\n})()`;
    vm.evalCode(body, SCRIPT_NAME, EvalFlags.COMPILE_ONLY).dispose();
    return compile(body);
  }
}

function withoutFence(code: string): string {
  const trimmed = code.trim();
  if (!trimmed.startsWith('```') || !trimmed.endsWith('```')) return code;
  return code.slice(0, code.lastIndexOf('```')).replace(/```(\w*[ \t]*(?=\r?\n))?/, '');
}

function toJavaScript(code: string): string {
  const isModule = MODULE_SYNTAX.test(code);
  const transforms = isModule ? (['typescript', 'imports'] as const) : (['typescript'] as const);
  const script = transform(code, { transforms: [...transforms], disableESTransforms: true }).code;
  return isModule ? script.replace(/^"use strict";/, '') : script;
}
