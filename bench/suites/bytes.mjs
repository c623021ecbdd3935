// CPU time for each relayed call, by the size of its result. BENCH_ONLY=stdio,kb10 narrows it.
import { once } from 'node:events';
import { join } from 'node:path';
import { cpuMilliseconds } from '../lib/cpu.mjs';
import { GATEWAYS } from '../lib/gateways.mjs';
import { measure, SECONDS } from '../lib/load.mjs';
import { bodyOf, legacyRequest, toolCall } from '../lib/mcp.mjs';
import {
  CLI,
  LOAD_CORE,
  launch,
  pathTo,
  startServer,
  startToolyard,
  stopAll,
  temporaryFolder,
} from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';
import { inTurns } from '../lib/timing.mjs';

const UPSTREAM = pathTo('peers/records-upstream.mjs');
const END = 'the end of the records';
const SIZES = [
  { tool: 'tiny', label: 'tiny', stdio: 1.3, http: 1.6 },
  { tool: 'kb10', label: '10 KB', stdio: 1.7, http: 1.7 },
  { tool: 'kb50', label: '50 KB', stdio: 2, http: 2 },
  { tool: 'mb1', label: '1 MB', stdio: 2, http: 2 },
];

function chosen(all, nameOf) {
  const named = all.filter((item) => process.env.BENCH_ONLY?.split(',').includes(nameOf(item)));
  return named.length > 0 ? named : all;
}

async function costOf({ server, request }) {
  const before = cpuMilliseconds(server.child.pid, UPSTREAM);
  const { count, p99 } = await measure(request, SECONDS);
  return { cpu: ((cpuMilliseconds(server.child.pid, UPSTREAM) - before) * 1000) / count, p99 };
}

heading('Relaying results');
for (const transport of chosen(['stdio', 'http'], String)) {
  const command = transport === 'stdio' ? ['taskset', '-c', LOAD_CORE, process.execPath, UPSTREAM] : undefined;
  const url = command ? undefined : `${(await startServer([UPSTREAM, 'http'], { core: LOAD_CORE })).url}/mcp`;
  const env = { UPSTREAM: url ?? UPSTREAM, UPSTREAM_CORE: LOAD_CORE, NODE: process.execPath };
  const toolyard = await startToolyard(`relay-${transport}`, { env });
  const servers = {
    toolyard: { ...toolyard, prefix: 'echo__' },
    floor: await startServer([pathTo('peers/byte-relay.mjs')], {
      env: url ? env : { COMMAND: JSON.stringify(command) },
    }),
  };
  for (const { name, start } of GATEWAYS) servers[name] = await start({ command, url });

  for (const { tool, label, [transport]: atMost } of chosen(SIZES, ({ tool }) => tool)) {
    // On /mcp, a result of this size would be stored instead of relayed.
    if (tool === 'mb1') servers.toolyard = { ...toolyard, path: '/mcp/echo' };
    const contenders = {};
    for (const [name, server] of Object.entries(servers)) {
      const call = toolCall((server.prefix ?? '') + tool, {}, END);
      contenders[name] = { server, request: await legacyRequest(server, ...call, { path: server.path }) };
      await costOf(contenders[name]);
    }
    const { toolyard: ours, floor, ...peers } = await inTurns(contenders, costOf);
    const [work, bytes] = [`${transport}, ${label}`, 'a relay of bytes'];
    row(`${work}: CPU time`, ours.cpu, { unit: ' µs', floor: bytes, theirs: floor.cpu, atMost });
    for (const [peer, { cpu }] of Object.entries(peers)) row('the same', ours.cpu, { unit: ' µs', peer, theirs: cpu });
    row(`${work}: 99th percentile`, ours.p99, { unit: ' ms', floor: bytes, theirs: floor.p99, atMost: 2 });
  }
  const memory = { unit: ' MB', atMost: 150 };
  row(`${transport}: peak memory`, toolyard.peakMegabytes(), memory);
  for (const [name, server] of Object.entries(servers).slice(1)) {
    row(`the same, of ${name === 'floor' ? 'the floor' : name}`, server.peakMegabytes(), { unit: ' MB' });
  }
  await stopAll();
}

/** Keeps 32 calls in flight on the gateway's own stdio. */
async function costOverStdio({ child }, count = 4000) {
  const line = `${bodyOf('tools/call', { name: 'echo__kb50', arguments: {} })}\n`;
  let [sent, answered] = [0, 0];
  const send = () => sent < count && child.stdin.write(line.replace('@ID@', ++sent));
  const receive = (chunk) => {
    for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1)) if (++answered < count) send();
    if (answered === count) child.emit('answered', chunk);
  };
  const before = cpuMilliseconds(child.pid, UPSTREAM);
  child.stdout.on('data', receive);
  for (let started = 0; started < 32; started++) send();
  const [last] = await once(child, 'answered');
  child.stdout.off('data', receive);
  if (!last.includes(END)) throw new Error(`A wrong answer over stdio: ${last.subarray(-300)}`);
  return { cpu: ((cpuMilliseconds(child.pid, UPSTREAM) - before) * 1000) / count };
}

if (!process.env.BENCH_ONLY) {
  const [KEY, STORE] = ['made-up-key-5Tn8Wq2Jd7Xs4Lb9', join(temporaryFolder(), 'state.db')];
  const env = { UPSTREAM, UPSTREAM_CORE: LOAD_CORE, NODE: process.execPath, KEY, STORE };
  const [open, team] = [await startToolyard('relay-stdio', { env }), await startToolyard('relay-team', { env })];
  const config = pathTo('projects/relay-stdio/toolyard.yaml');
  const call = toolCall('echo__kb50', {}, END);
  const contenders = {
    mcp: { server: open, request: await legacyRequest(open, ...call) },
    'through REST': { server: open, request: { url: `${open.url}/v1/tools/echo__kb50`, body: '{}', expected: END } },
    'with a key, a role and the audit log': {
      server: team,
      request: await legacyRequest(team, ...call, { headers: { authorization: `Bearer ${KEY}` } }),
    },
    'through stdio': launch([CLI, 'stdio', '--config', config], { env, stdio: ['pipe', 'pipe', 'inherit'] }),
  };
  const cost = (contender) => (contender.request ? costOf(contender) : costOverStdio(contender));
  for (const contender of Object.values(contenders)) await cost(contender);
  const { mcp, ...others } = await inTurns(contenders, cost);
  for (const [way, { cpu }] of Object.entries(others)) {
    row(`stdio, 50 KB, ${way}`, cpu, { unit: ' µs', peer: '`/mcp`', theirs: mcp.cpu });
  }
  await stopAll();
}
