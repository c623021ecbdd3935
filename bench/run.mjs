// npm run bench [-- SUITE...]. Needs Linux, two cores and wrk. The method is in docs/performance.md.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { BOTH_CORES, launch, pathTo } from './lib/processes.mjs';
import { SEED } from './lib/random.mjs';
import { forgetRows, savedRows } from './lib/report.mjs';
import { timed } from './lib/timing.mjs';

const suites = readdirSync(pathTo('suites')).map((file) => file.replace('.mjs', ''));
const named = process.argv.slice(2);
const unknown = named.find((name) => !suites.includes(name));
if (unknown) throw new Error(`No suite is named ${unknown}. There are: ${suites.join(', ')}.`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, BENCH_SEED=${SEED}`);
const [durations, misses, failed] = [[], [], []];
for (const name of named.length > 0 ? named : suites) {
  forgetRows(name);
  // A process for each suite, so that none inherits another's heap or servers.
  const { child } = launch([pathTo(`suites/${name}.mjs`)], { core: BOTH_CORES, stdio: 'inherit' });
  const { milliseconds } = await timed(() => once(child, 'exit'));
  durations.push(`${name} ${Math.round(milliseconds / 1000)} s`);
  if (child.exitCode !== 0) failed.push(name);
  for (const { work, met } of savedRows(name)) if (met === false) misses.push(`${work} (${name})`);
}

console.log(`\nTook: ${durations.join(', ')}.`);
if (misses.length > 0) console.log(`Missed: ${misses.join('; ')}.`);
if (failed.length > 0) {
  console.log(`Failed: ${failed.join(', ')}.`);
  process.exitCode = 1;
} else {
  if (misses.length === 0) console.log('Every target was met.');
  if (named.length === 0) await import('./chart.mjs');
}
