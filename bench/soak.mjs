// Mixed load with faults against one gateway. Exits 1 if a check fails, or if memory, files or children grow.
// SOAK_SECONDS (600) sets the duration. SOAK_RATE (400) limits scenarios per second. Needs Linux and PostgreSQL.
// The last stage, soak/greedy.mjs, checks that a greedy caller cannot starve a quiet caller. It can also run alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathTo } from './lib/processes.mjs';
import { saveNewTokens } from './soak/accounts.mjs';
import { checkRuns } from './soak/approvals.mjs';
import { check, fail, failures, marked, tally } from './soak/checks.mjs';
import { legacyClient, modernClient } from './soak/clients.mjs';
import { faultsOf } from './soak/faults.mjs';
import { checkFlat, sample } from './soak/gauges.mjs';
import { LINGERERS, leaveQuestion, pick, SCENARIOS } from './soak/scenarios.mjs';
import { CALLERS, startStage } from './soak/stage.mjs';
import { newMark, Wire } from './soak/wire.mjs';

const SECONDS = Number(process.env.SOAK_SECONDS ?? 600);
const RATE = Number(process.env.SOAK_RATE ?? 400);
const ROUNDS = 9;
const CLIENTS = 32;
/** The gateway's limit on idle sessions, and on calls that wait for the answer to a question. */
const MOST_ABANDONED = 10_000;

const stage = await startStage();
const { gateway } = stage;
const wires = CALLERS.map((caller) => new Wire(gateway.url, caller));
const faults = Object.entries(faultsOf(stage, wires));
const deck = Object.entries(SCENARIOS).flatMap(([name, [weight, run]]) => Array(weight * 10).fill([name, run]));
const eachClient = (work) =>
  Promise.all(
    Array.from({ length: CLIENTS }, (_, at) => work(wires[at % wires.length], wires[(at + 1) % wires.length])),
  );

let isOver = false;
gateway.child.on('exit', (code, signal) => {
  if (isOver) return;
  fail(`The gateway died, with ${signal ?? code}.`);
  process.exit(1);
});
// Log lines about upstream failures are expected. A stack trace, or a line from Node itself, means a bug.
createInterface(gateway.child.stderr).on('line', (line) => {
  if (!line.startsWith('{') || JSON.parse(line).err) fail(`The gateway logged: ${line}`);
});

/** The gateway keeps abandoned sessions and calls up to a limit, so memory is flat only once that limit is reached. */
async function fillBounds(wire) {
  for (let count = 0; count < MOST_ABANDONED / CLIENTS; count++) {
    await marked(await legacyClient(wire), 'local__echo', { mark: newMark(wire) });
    await leaveQuestion(modernClient(wire), newMark(wire));
  }
}

async function load(wire, stranger, isDone) {
  while (!isDone()) {
    const [name, run] = pick(deck);
    await Promise.all([check(name, 30, () => run(wire, newMark(wire), stranger)), sleep((1000 * CLIENTS) / RATE)]);
  }
}

/** Every round stages at least one fault, so that even a short soak covers them all. */
async function stageFaults(endsAt) {
  do {
    const [name, run] = faults.shift();
    faults.push([name, run]);
    await check(name, 60, run);
    await sleep(1500);
  } while (performance.now() < endsAt);
}

async function linger([name, run]) {
  const wire = new Wire(gateway.url, pick(CALLERS));
  while (!isOver) await check(name, 120, () => run(wire, newMark(wire)).catch((error) => assert(isOver, error)));
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
function printHead(names) {
  console.log(`\n| ${names.join(' | ')} |\n|${'---|'.repeat(names.length)}`);
}

// A connector's first call turns on Node 20's async hooks, which make each parked call larger from then on.
await marked(modernClient(wires[0]), 'connector__echo', { mark: newMark(wires[0]) });
await Promise.all(wires.map(saveNewTokens));
await eachClient(fillBounds);
for (const lingerer of Object.entries(LINGERERS)) void linger(lingerer);

// The load pauses for each sample, so that calls in flight are not mistaken for a leak.
const samples = [];
const startedAt = performance.now();
for (let round = 1; round <= ROUNDS; round++) {
  let isDone = false;
  const clients = eachClient((wire, stranger) => load(wire, stranger, () => isDone));
  await stageFaults(startedAt + (1000 * SECONDS * round) / ROUNDS);
  isDone = true;
  await clients;
  const gauges = await sample(gateway.child);
  if (samples.push(gauges) === 1) printHead(['seconds', ...Object.keys(gauges)]);
  printRow([(performance.now() - startedAt) / 1000, ...Object.values(gauges)].map(Math.round));
}
checkFlat(samples);
console.log(`\nAt its peak the gateway had ${gateway.peakMegabytes().toFixed(0)} MB resident.`);

const rows = [...tally].map(([name, counts]) => [name, ...Object.values(counts)]).sort();
printHead(['work', 'passed', 'unavailable in an outage', 'failed']);
for (const row of rows) printRow(row);

isOver = true;
await check('shutdown', 30, async () => {
  gateway.child.kill();
  assert.deepEqual(await once(gateway.child, 'exit'), [0, null]);
});
await check('each approved call ran once', 30, () => checkRuns(stage.runsFile));
const greedy = spawn(process.execPath, [pathTo('soak/greedy.mjs')], { stdio: 'inherit' });
if ((await once(greedy, 'exit'))[0] !== 0) fail('The stage with the greedy caller failed.');
for (const [kind, count] of failures) console.log(`\n${count} × ${kind}`);
process.exit(failures.size > 0 ? 1 : 0);
