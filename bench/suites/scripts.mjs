import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { cpuMilliseconds } from '../lib/cpu.mjs';
import { legacyRequest, sendOnce, toolCall } from '../lib/mcp.mjs';
import { ordersFilling } from '../lib/orders.mjs';
import { LOAD_CORE, pathTo, startServer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';
import { inTurns, timed } from '../lib/timing.mjs';

const UPSTREAM = pathTo('peers/echo-upstream.mjs');
const [SCRIPTS_IN_A_TURN, AT_ONCE, ORDER_BYTES] = [160, 8, 10e6];

const env = { UPSTREAM, UPSTREAM_CORE: LOAD_CORE, NODE: process.execPath, ORDER_BYTES };
const python = join(dirname(execFileSync('which', ['fastmcp'], { encoding: 'utf8' })), 'python');
const toolyard = await startToolyard('scripts', { env });
const fastmcp = await startServer([pathTo('peers/fastmcp-code-mode.py')], {
  env: { ...env, FASTMCP_LOG_LEVEL: 'ERROR' },
  executable: python,
});

const script = (code, expected) => legacyRequest(toolyard, ...toolCall('tools_run', { code }, expected));
let lastId = 1;

/** Each script has different code and a different result, so that no cache can help. */
async function cpuForEachScript({ server, request }) {
  const before = cpuMilliseconds(server.child.pid, UPSTREAM);
  const sendInSequence = async () => {
    for (let sent = 0; sent < SCRIPTS_IN_A_TURN / AT_ONCE; sent++) {
      const id = ++lastId;
      await sendOnce({ ...request, body: request.body.replaceAll('@ID@', id), expected: `FOX ${id}` });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, sendInSequence));
  return (cpuMilliseconds(server.child.pid, UPSTREAM) - before) / SCRIPTS_IN_A_TURN;
}

/** The median milliseconds that the caller waits for each request, after a warm-up. */
async function waitsFor(requests) {
  for (const request of Object.values(requests)) await sendOnce(request);
  return inTurns(requests, async (request) => (await timed(() => sendOnce(request))).milliseconds);
}

heading('Scripts');
{
  const inJavaScript = 'return (await tools.relayed__echo({ text: "fox @ID@" })).toUpperCase()';
  const inPython = 'return (await call_tool("echo", {"text": "fox @ID@"})).upper()';
  const contenders = {
    ours: { server: toolyard, request: await script(inJavaScript) },
    theirs: { server: fastmcp, request: await legacyRequest(fastmcp, ...toolCall('execute', { code: inPython })) },
  };
  for (const contender of Object.values(contenders)) await cpuForEachScript(contender);
  const { ours, theirs } = await inTurns(contenders, cpuForEachScript);
  row('CPU time of a script with one relayed call', ours, { unit: ' ms', peer: 'FastMCP', theirs, atMost: 0.5 });
  await fastmcp.stop();
}
{
  const loop = (echo, count) =>
    script(
      `let right = 0;
      for (let i = 0; i < ${count}; i++) if (${echo} === 'fox ' + i) right++;
      return right + ' were right';`,
      `${count} were right`,
    );
  const echoLocally = "(await tools.echo({ text: 'fox ' + i })).text";
  const { none, local, relayed } = await waitsFor({
    none: await loop(echoLocally, 0),
    local: await loop(echoLocally, 1000),
    relayed: await loop("await tools.relayed__echo({ text: 'fox ' + i })", 1000),
  });
  row('what 1,000 inner calls add, one after another', local - none, { unit: ' ms', atMost: 100 });
  row('the same, each relayed', relayed - none, { unit: ' ms' });
}
{
  const countByCity = (orders) => {
    const counts = {};
    for (const { customer } of orders) counts[customer.address.city] = (counts[customer.address.city] ?? 0) + 1;
    return counts;
  };
  const grouping = await script(`return (${countByCity})((await tools.orders({})).orders)`, 'Leeds');
  const { result } = JSON.parse(/{.*}/.exec(await sendOnce(grouping)));
  deepStrictEqual(JSON.parse(result.content[0].text), countByCity(ordersFilling(ORDER_BYTES)));
  row('grouping a result of 10 MB', (await waitsFor({ grouping })).grouping, { unit: ' ms', atMost: 1000 });
}
await stopAll();
