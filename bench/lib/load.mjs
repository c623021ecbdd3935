import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { LOAD_CORE, pathTo, temporaryFolder } from './processes.mjs';
import { inTurns } from './timing.mjs';

export const SECONDS = Number(process.env.BENCH_SECONDS ?? 2);
const WARM_UP_SECONDS = Math.min(2, SECONDS);

/** Measures correct responses per second. */
export const load = async (workload, seconds) => (await measure(workload, seconds)).rate;

/** `expected` is text that a correct response contains. The 99th percentile is in milliseconds. */
export async function measure({ url, body, headers = {}, expected, connections = 32 }, seconds) {
  const bodyFile = join(temporaryFolder(), 'body');
  writeFileSync(bodyFile, body);
  const headerArgs = Object.entries({ 'content-type': 'application/json', ...headers }).flatMap(([name, value]) => [
    '-H',
    `${name}: ${value}`,
  ]);
  const wrk = [
    'wrk',
    '-t1',
    `-c${connections}`,
    `-d${seconds}s`,
    '--timeout',
    '30s',
    '-s',
    pathTo('lib/load.lua'),
    ...headerArgs,
  ];
  const { stdout } = await promisify(execFile)('taskset', ['-c', LOAD_CORE, ...wrk, url, '--', bodyFile, expected]);

  const [, right, wrong, microseconds, p99, sample] = /RESULT (\d+) (\d+) (\d+) (\d+)\n(.*)/s.exec(stdout);
  if (Number(wrong) > 0) throw new Error(`${url} gave ${wrong} wrong answers, such as: ${sample}`);
  return { count: Number(right), rate: right / (microseconds / 1e6), p99: p99 / 1000 };
}

export async function race(workloads) {
  for (const workload of Object.values(workloads)) await load(workload, WARM_UP_SECONDS);
  return inTurns(workloads, (workload) => load(workload, SECONDS));
}
