import { race } from '../lib/load.mjs';
import { ECHO, legacyRequest, modernRequest, PLAIN_JSON } from '../lib/mcp.mjs';
import { startPeer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';

const one = await startToolyard('echo');
const many = await startToolyard('echo', { env: { TOOLS: 1000 } });
const lite = await startPeer('mcp-lite');
const floor = await startPeer('fastify');

const rates = await race({
  lite: await legacyRequest(lite, ...ECHO),
  litePlain: await legacyRequest(lite, ...ECHO, PLAIN_JSON),
  floor: await legacyRequest(floor, ...ECHO, PLAIN_JSON),
  legacy: await legacyRequest(one, ...ECHO),
  legacyAmongMany: await legacyRequest(many, ...ECHO),
  modern: modernRequest(one, ...ECHO),
  modernAmongMany: modernRequest(many, ...ECHO),
});

heading('MCP calls');
const chart = 'tools/call, one short text';
const besideLite = { peer: 'mcp-lite', theirs: rates.lite, atLeast: 2 };
row('`tools/call`, 2025 era', rates.legacy, { ...besideLite, chart });
row('`tools/call`, 2026 era', rates.modern, besideLite);
row('the same, with the peer asked for plain JSON', rates.legacy, {
  peer: 'mcp-lite, plain JSON',
  theirs: rates.litePlain,
  atLeast: 2,
  chart,
});
row('the same, beside the floor', rates.legacy, { floor: 'bare Fastify', theirs: rates.floor, chart });
row('among 1,000 tools, 2025 era', rates.legacyAmongMany, { peer: 'one tool', theirs: rates.legacy, atLeast: 0.9 });
row('among 1,000 tools, 2026 era', rates.modernAmongMany, { peer: 'one tool', theirs: rates.modern, atLeast: 0.9 });
row('peak memory, one tool', one.peakMegabytes(), { unit: ' MB', atMost: 150 });
row('peak memory, 1,000 tools', many.peakMegabytes(), { unit: ' MB', atMost: 150 });
await stopAll();
