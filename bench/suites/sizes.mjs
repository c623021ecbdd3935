import { deepStrictEqual } from 'node:assert';
import { race } from '../lib/load.mjs';
import { legacyRequest, PLAIN_JSON, sendOnce, toolCall } from '../lib/mcp.mjs';
import { ordersOf } from '../lib/orders.mjs';
import { startPeer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, number, row } from '../lib/report.mjs';

async function compareLists(count, options) {
  const [env, list] = [{ TOOLS: count }, ['tools/list', {}, `"echo_${count - 1}"`]];
  const rates = await race({
    ours: await legacyRequest(await startToolyard('echo', { env }), ...list),
    lite: await legacyRequest(await startPeer('mcp-lite', { env }), ...list),
  });
  row(`\`tools/list\` of ${number(count)}`, rates.ours, { peer: 'mcp-lite', theirs: rates.lite, ...options });
  await stopAll();
}

/** The number of orders whose JSON comes nearest to that size. */
function ordersNear(bytes) {
  const all = ordersOf(bytes / 250);
  const distances = all.map((_, index) => Math.abs(Buffer.byteLength(JSON.stringify(all.slice(0, index + 1))) - bytes));
  return all.slice(0, distances.indexOf(Math.min(...distances)) + 1);
}

async function compareCalls(kilobytes, chart) {
  const input = { orders: ordersNear(kilobytes * 1000) };
  const call = toolCall('orders_zod', input, input.orders.at(-1).reference);
  const env = { ORDERS: 1 };
  const [toolyard, lite] = [await startToolyard('orders'), await startPeer('mcp-lite', { env })];
  const floor = await startPeer('fastify', { env });
  const workloads = {
    ours: await legacyRequest(toolyard, ...call),
    lite: await legacyRequest(lite, ...call),
    litePlain: await legacyRequest(lite, ...call, PLAIN_JSON),
    floor: await legacyRequest(floor, ...call, PLAIN_JSON),
  };
  // The load generator checks only part of each response. This checks one whole response, both text and structured.
  for (const workload of Object.values(workloads)) {
    const { content, structuredContent } = JSON.parse(/{.*}/.exec(await sendOnce(workload))).result;
    deepStrictEqual([JSON.parse(content[0].text), structuredContent], [input, input]);
  }
  const rates = await race(workloads);
  row(`\`tools/call\` with ${kilobytes} KB each way`, rates.ours, { peer: 'mcp-lite', theirs: rates.lite, chart });
  row('the same', rates.ours, { peer: 'mcp-lite, plain JSON', theirs: rates.litePlain, chart });
  row('the same', rates.ours, { floor: 'bare Fastify', theirs: rates.floor, chart });
  row('peak memory', toolyard.peakMegabytes(), { unit: ' MB', peer: 'mcp-lite', theirs: lite.peakMegabytes() });
  row('the same', toolyard.peakMegabytes(), { unit: ' MB', floor: 'bare Fastify', theirs: floor.peakMegabytes() });
  await stopAll();
}

heading('Long lists and large calls');
await compareCalls(1);
await compareCalls(10, 'tools/call, 10 KB of records');
await compareCalls(100);
await compareLists(1000, { atLeast: 4, chart: 'tools/list of 1,000' });
await compareLists(10_000);
