// Measures a quiet caller alone, and then beside a greedy caller who uses all it can. The gateway's heap is 512 MB.
// Exits 1 if the quiet caller loses a call or its session, or if its 99th percentile rises more than fivefold.
// GREEDY_SECONDS (30) is how long they share the gateway. Needs Linux, PostgreSQL and 12,000 open files.
// GREEDY_SKIP is a pattern for habits in greed.mjs to leave out, which helps to find the habit that causes a failure.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathTo } from '../lib/processes.mjs';
import { check, fail, failures, marked } from './checks.mjs';
import { legacyClient, modernClient, restClient } from './clients.mjs';
import { CALLERS, startStage } from './stage.mjs';
import { newMark, Wire } from './wire.mjs';

const SECONDS = Number(process.env.GREEDY_SECONDS ?? 30);
const MOST_SLOWDOWN = 5;
const CALL_EVERY_MS = 10;
const [QUIET, GREEDY] = CALLERS;

const { gateway } = await startStage({
  heapMegabytes: 512,
  capMegabytes: 1536,
  // Otherwise a large answer is stored, and only a notice is left unread.
  adjust: (settings) => Object.assign(settings.results, { inlineBytes: 32 * 2 ** 20 }),
});
gateway.child.stderr.resume();
gateway.child.on('exit', (code, signal) => {
  fail(`The gateway died, with ${signal ?? code}.`);
  process.exit(1);
});

const wire = new Wire(gateway.url, QUIET);
const [busySession, idleSession] = [await legacyClient(wire), await legacyClient(wire)];
const echo = (client, name) => marked(client, name, { mark: newMark(wire) });
const CALLS = Object.entries({
  local: () => echo(busySession, 'local__echo'),
  service: () => echo(restClient(wire), 'openapi__echo'),
  child: () => echo(modernClient(wire), 'child__echo'),
  remote: () => echo(modernClient(wire), 'remote__echo'),
  async database() {
    const answer = await wire.json('POST', '/v1/tools/db.query', { query: 'SELECT 1' });
    assert(answer.success, answer.error?.message);
  },
});

/** Calls start on a schedule, so that a stall counts against every call that it delays. */
async function percentile99(seconds) {
  const calls = [];
  for (const endsAt = performance.now() + seconds * 1000; performance.now() < endsAt; await sleep(CALL_EVERY_MS)) {
    const [name, run] = CALLS[calls.length % CALLS.length];
    const startedAt = performance.now();
    calls.push(check(`quiet ${name}`, 10, run).then(() => performance.now() - startedAt));
  }
  const times = (await Promise.all(calls)).sort((a, b) => a - b);
  return times[Math.floor(times.length * 0.99)];
}

await percentile99(2);
const alone = await percentile99(5);
const greedy = fork(pathTo('soak/greed.mjs'), [gateway.url, GREEDY, SECONDS]);
const beside = await percentile99(SECONDS);
await check('quiet idle session', 10, () => echo(idleSession, 'local__echo'));
greedy.send('report');
const [endings] = await once(greedy, 'message');
greedy.kill();

console.table(endings);
for (const [name, counts] of Object.entries(endings)) if (counts[404]) fail(`The tool for "${name}" is missing.`);
if (endings.sessions && !(endings.sessions[200] >= 10_050))
  fail('The greedy caller opened fewer than 10,050 sessions. Give it longer.');
console.log(`The quiet caller's 99th percentile: ${alone.toFixed(1)} ms alone, ${beside.toFixed(1)} ms in company.`);
console.log(`At its peak the gateway had ${gateway.peakMegabytes().toFixed(0)} MB resident.`);
if (beside > MOST_SLOWDOWN * alone) fail(`The quiet caller was slowed more than ${MOST_SLOWDOWN} times.`);
for (const [kind, count] of failures) console.log(`\n${count} × ${kind}`);
// A frozen gateway would ignore SIGTERM.
gateway.child.kill('SIGKILL');
process.exit(failures.size > 0 ? 1 : 0);
