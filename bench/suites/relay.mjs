import { race } from '../lib/load.mjs';
import { legacyRequest, modernRequest, toolCall } from '../lib/mcp.mjs';
import { freePort, LOAD_CORE, pathTo, startPeer, startServer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';

const UPSTREAM = pathTo('peers/echo-upstream.mjs');
const ALONE = { path: '/mcp/echo' };
const END = 'the end of the text';

const echo = (requestFor, server, options, length = 0) =>
  requestFor(server, ...toolCall('echo', { text: END.padStart(length, 'word ') }, END), options);

/** mcp-proxy runs with sessions and without its event store, which would cost it time and memory. */
async function startMcpProxy() {
  const port = await freePort();
  const options = ['--host', '127.0.0.1', '--port', port, '--server', 'stream', '--no-eventStore'];
  const upstream = ['taskset', '-c', LOAD_CORE, process.execPath, UPSTREAM];
  return startServer([pathTo('node_modules/.bin/mcp-proxy'), ...options, '--', ...upstream], { port });
}

async function startStdioRelays() {
  const env = { UPSTREAM, UPSTREAM_CORE: LOAD_CORE, NODE: process.execPath };
  return [await startToolyard('relay-stdio', { env }), await startMcpProxy()];
}

heading('Relay to an MCP server');
{
  const [toolyard, proxy] = await startStdioRelays();
  const rates = await race({
    proxy: await echo(legacyRequest, proxy),
    legacy: await echo(legacyRequest, toolyard, ALONE),
    modern: echo(modernRequest, toolyard, ALONE),
  });
  const beside = { peer: 'mcp-proxy', theirs: rates.proxy, atLeast: 6 };
  row('over stdio, 2025 client', rates.legacy, { ...beside, chart: 'Relay to a stdio server' });
  row('over stdio, 2026 client', rates.modern, beside);
  await stopAll();
}
{
  const [toolyard, proxy] = await startStdioRelays();
  const rates = await race({
    proxy: await echo(legacyRequest, proxy, {}, 1e6),
    toolyard: await echo(legacyRequest, toolyard, ALONE, 1e6),
  });
  row('over stdio, 1 MB each way', rates.toolyard, { peer: 'mcp-proxy', theirs: rates.proxy, atLeast: 1.5 });
  const memory = { unit: ' MB', peer: 'mcp-proxy', theirs: proxy.peakMegabytes(), atMost: 0.5 };
  row('peak memory with 1 MB each way', toolyard.peakMegabytes(), memory);
  await stopAll();
}
{
  const upstream = await startServer([UPSTREAM, 'http'], { core: LOAD_CORE });
  const env = { UPSTREAM: `${upstream.url}/mcp` };
  const [toolyard, floor] = [await startToolyard('relay-http', { env }), await startPeer('fastify-relay', { env })];
  const rates = await race({
    floor: await echo(legacyRequest, floor),
    toolyard: await echo(legacyRequest, toolyard, ALONE),
  });
  row('over HTTP', rates.toolyard, { floor: 'Fastify with undici', theirs: rates.floor, atLeast: 0.7 });
  await stopAll();
}
