// Each feature through each interface, at three sizes. Needs PostgreSQL, a JDK and Maven.
//   BENCH_ONLY=sql,rest,tenfold   narrows it to any features, interfaces and sizes
//   BENCH_SECONDS=5               times each cell for longer
//   BENCH_PROFILE=folder          writes a CPU profile of each Toolyard process
import { execFileSync } from 'node:child_process';
import { LOAD_CORE, stopAll } from '../lib/processes.mjs';
import { writeConfig } from '../matrix/config.mjs';
import { features } from '../matrix/features.mjs';
import { interfaces } from '../matrix/interfaces.mjs';
import { printFindings, printTables, sizes } from '../matrix/tables.mjs';

function choose(axes) {
  const wanted = process.env.BENCH_ONLY?.match(/[^\s,]+/g) ?? [];
  const known = Object.values(axes).flatMap(Object.keys);
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown) throw new Error(`BENCH_ONLY names ${unknown}. There are: ${known.join(', ')}.`);
  const narrow = (names) =>
    names.some((name) => wanted.includes(name)) ? names.filter((name) => wanted.includes(name)) : names;
  return Object.fromEntries(Object.entries(axes).map(([axis, members]) => [axis, narrow(Object.keys(members))]));
}

/** One process serves all sizes, smallest first. A feature whose size is set at startup gets a process for each size. */
async function measure(name, settings, start, columns) {
  const [feature, cells] = [features[name], []];
  let server;
  for (const size of chosen.sizes) {
    const amount = sizes[size].amountOf(feature);
    const isCold = !server || Boolean(feature.env);
    if (isCold) {
      await server?.stop();
      server = await start(writeConfig(settings), feature.env?.(amount));
    }
    for (const column of columns) {
      const { time, holdsInputs } = interfaces[column];
      const cell = { feature: name, interface: column, size };
      try {
        cell.milliseconds = await time(server, { feature: name, column, amount, isCold });
        if (!holdsInputs) cell.megabytes = server.peakMegabytes?.();
      } catch ({ message }) {
        cell.error = message;
        process.exitCode = 1;
      }
      cells.push(cell);
    }
  }
  await server.stop();
  return cells;
}

const chosen = choose({ features, interfaces, sizes });
// This process is the client, so it moves to the load generator's core.
execFileSync('taskset', ['--all-tasks', '--pid', '--cpu-list', LOAD_CORE, String(process.pid)]);

const cells = [];
for (const name of chosen.features) {
  const { setUp, empty } = features[name];
  const settings = await setUp();
  const columns = chosen.interfaces.filter((column) => !empty?.on.includes(column));
  for (const start of new Set(columns.map((column) => interfaces[column].start))) {
    const served = columns.filter((column) => interfaces[column].start === start);
    cells.push(...(await measure(name, settings, start, served)));
  }
  await stopAll();
}
printTables(cells, chosen);
printFindings(cells);
