// Checks that need a backtracking regex engine run under a time limit that grows with the size of the value.
import { createContext, Script } from 'node:vm';
import { stringifyJson } from '../json.js';

const BASE_MS = 250;
const CHARACTERS_PER_MS = 8000;

/** A time limit costs a thread, so a check starts without a limit, and restarts with a limit if it throws this. */
const NEEDS_TIMER = Symbol('needs a timer');
let isTimed = false;
let runner: { script: Script; context: { check?: () => unknown } } | undefined;

export class CheckTooCostly extends Error {}

/** Call this inside `withinTimeLimit`, before any work that may backtrack. */
export function requireTimeLimit(): void {
  if (!isTimed) throw NEEDS_TIMER;
}

export function withinTimeLimit(check: (value: unknown) => boolean, value: unknown): boolean {
  try {
    return check(value);
  } catch (thrown) {
    if (thrown !== NEEDS_TIMER) throw thrown;
  }
  const timeout = BASE_MS + Math.ceil(stringifyJson(value).length / CHARACTERS_PER_MS);
  runner ??= { script: new Script('check()'), context: createContext() };
  runner.context.check = () => check(value);
  isTimed = true;
  try {
    return runner.script.runInContext(runner.context, { timeout });
  } catch (thrown) {
    const isLate = (thrown as { code?: string }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (!isLate && !(thrown instanceof RangeError)) throw thrown;
    throw new CheckTooCostly('A text is too costly to check against its pattern or format. Send a shorter one.');
  } finally {
    isTimed = false;
    runner.context.check = undefined;
  }
}
