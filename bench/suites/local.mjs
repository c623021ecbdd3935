// Measures what needs no load generator: launch time, stdio and in-process calls.
import { createInterface } from 'node:readline';
import { ToolRegistry } from '../../dist/index.js';
import { ECHO, modernRequest, sendOnce } from '../lib/mcp.mjs';
import { CLI, launch, pathTo, startPeer, startToolyard } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';
import { inTurns, launchToAnswer, timed } from '../lib/timing.mjs';
import { tools } from '../projects/echo/tools.mjs';

const STDIO_CALLS = 50_000;
const IN_FLIGHT = 32;
const PLAIN_CALLS = 500_000;

async function launchTime(start) {
  return (await launchToAnswer(start(), (server) => sendOnce(modernRequest(server, ...ECHO)))).milliseconds;
}

async function stdioRate(args) {
  const { child, stop } = launch(args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const { body, expected } = modernRequest({}, ...ECHO);
  let [sent, answered, startedAt] = [0, 0, 0];
  const send = () => child.stdin.write(`${body.replace('@ID@', ++sent)}\n`);
  while (sent < IN_FLIGHT) send();
  for await (const line of createInterface(child.stdout)) {
    if (!line.includes(expected)) throw new Error(`A wrong answer: ${line}`);
    if (++answered === 1) startedAt = performance.now();
    if (answered === STDIO_CALLS) break;
    if (sent < STDIO_CALLS) send();
  }
  const rate = STDIO_CALLS / ((performance.now() - startedAt) / 1000);
  await stop();
  return rate;
}

async function plainRate(registry) {
  const { milliseconds } = await timed(async () => {
    for (let count = 0; count < PLAIN_CALLS; count++) {
      if (!(await registry.execute('echo', { text: 'hello' })).success) throw new Error('A call failed.');
    }
  });
  return PLAIN_CALLS / (milliseconds / 1000);
}

heading('Launch, stdio and plain calls');
const launches = await inTurns({ ours: () => startToolyard('echo'), sdk: () => startPeer('official-sdk') }, launchTime);
row('launch to first answer', launches.ours, {
  unit: ' ms',
  peer: 'official SDK',
  theirs: launches.sdk,
  atMost: 1.5,
  chart: 'Launch to first answer',
});
const stdio = await inTurns(
  { ours: [CLI, 'stdio', '--config', pathTo('projects/echo/toolyard.yaml')], sdk: [pathTo('peers/official-sdk.mjs')] },
  stdioRate,
);
row('`tools/call` over stdio', stdio.ours, { peer: 'official SDK', theirs: stdio.sdk, chart: 'tools/call over stdio' });
row('`execute`, in process', (await inTurns({ ours: new ToolRegistry().register(...tools) }, plainRate)).ours);
