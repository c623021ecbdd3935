// Programs that tests need and npm doesn't install. `.ci/run` installs them all, and puts them on PATH.
import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns the path of a program on PATH. If the program is missing, the test is skipped, or fails in CI.
 * `context` is the test's context. With `probe`, a copy counts only if it succeeds with those arguments.
 */
export function requireProgram(context, name, probe = []) {
  const path = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .filter(isExecutable)
    .find((path) => probe.length === 0 || spawnSync(path, probe, { timeout: 20_000 }).status === 0);
  if (path) return path;

  const problem = `Needs \`${[name, ...probe].join(' ')}\` to work. \`.ci/run npm test\` installs it.`;
  if (process.env.CI === 'true') throw new Error(problem);
  console.warn(`Skipped "${context.task.name}". ${problem}`);
  return context.skip(problem);
}
