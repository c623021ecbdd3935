// Each feature through each interface, at three sizes. Needs PostgreSQL, a JDK and Maven.
//   BENCH_ONLY=sql,rest,tenfold   narrows it to any features, interfaces and sizes
//   BENCH_SECONDS=5               times each cell for longer
//   BENCH_PROFILE=folder          gets a CPU profile of each Toolyard process
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOAD_CORE, stopAll, temporaryFolder } from '../lib/processes.mjs';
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

/** Results stay inline, so that only the rows on stored results pay for the store. */
function writeConfig(settings) {
  const folder = temporaryFolder();
  const common = { port: '${PORT:-3000}', store: `sqlite:${folder}/state.db`, results: { inlineBytes: 2 ** 24 } };
  const config = join(folder, 'toolyard.json');
  writeFileSync(config, JSON.stringify({ ...common, ...settings }));
  return config;
}

/** One process serves the sizes in rising order, unless the size is part of how it starts. */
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
        cell.milliseconds = await time(server, { feature: name, amount, isCold });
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
// This process is the client.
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
