import { readdirSync, readFileSync } from 'node:fs';

/** Linux gives these times in hundredths of a second. */
const TICK_MILLISECONDS = 10;

const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');

/** The CPU time of a process and its descendants so far. It leaves out processes whose command contains `except`. */
export function cpuMilliseconds(pid, except) {
  if (read(pid, 'cmdline').includes(except)) return 0;
  // User and system time, for the process and for its children that have ended.
  const ticks = read(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15);
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => read(pid, `task/${thread}/children`).match(/\d+/g) ?? [],
  );
  return [
    ...ticks.map((count) => count * TICK_MILLISECONDS),
    ...children.map((child) => cpuMilliseconds(child, except)),
  ].reduce((sum, time) => sum + time);
}
