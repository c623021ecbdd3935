// The greedy caller, in a process of its own so that its work doesn't distort the quiet caller's timings.
// It tells its parent how each kind of request has ended so far.
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Wire } from './wire.mjs';

const wire = new Wire(process.argv[2], process.argv[3]);
const PAUSE_MS = 1000;
const call = (name, input) => wire.send('POST', `/v1/tools/${name}`, input);
const rpc = (message) => wire.send('POST', '/mcp', message);
const handshake = { protocolVersion: '2025-11-25', capabilities: {} };
const wait = { name: 'local__wait', arguments: { mark: 'greedy' } };

async function read(pending) {
  const response = await pending;
  await finished(response.resume());
  return response.statusCode;
}

/** Each is `[how many at once, one request, the pause before the next]`. */
const HABITS = {
  'unread answers': [
    45,
    async () => {
      const response = await call('local__echo', { bytes: 16e6 });
      if (response.statusCode !== 200) return read(response);
      await sleep(30_000);
      response.destroy();
      return 'held';
    },
  ],
  'unfinished replies': [20, () => read(call('openapi__unfinished', {}))],
  'uploads of one byte': [
    16,
    () => {
      const upload = wire.begin('POST', '/v1/tools/local__echo', { headers: { 'content-length': 16 * 2 ** 20 } });
      upload.write('{');
      return read(once(upload, 'response').then(([response]) => response));
    },
  ],
  sessions: [8, () => read(rpc({ jsonrpc: '2.0', id: 1, method: 'initialize', params: handshake })), 0],
  'slow queries': [30, () => read(call('db.query', { query: 'SELECT pg_sleep(2)' }))],
  'a failing operation': [5, () => read(call('openapi__failing', {}))],
  'a backtracking pattern': [
    1,
    () => read(call('openapi__checked', { title: 'Quarterly revenue report for the northern region, draft' })),
  ],
  'unique items': [
    1,
    () => read(call('openapi__checked', { items: Array.from({ length: 8000 }, (_, id) => ({ id })) })),
  ],
  'a large file': [1, () => read(call('openapi__checked', { file: 'AAAA'.repeat(1e6) }))],
  'waiting batches': [
    51,
    () =>
      read(rpc(Array.from({ length: 100 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: wait })))),
  ],
};

const endings = {};
function start(name, [count, send, pauseMs = PAUSE_MS]) {
  if (process.env.GREEDY_SKIP && name.match(process.env.GREEDY_SKIP)) return;
  endings[name] = { sent: 0 };
  const counts = endings[name];
  Array.from({ length: count }, async (_, at) => {
    // The starts are staggered, because otherwise the server's connection backlog would overflow.
    await sleep(at);
    for (;;) {
      counts.sent++;
      const ending = await send().catch(() => 'cut off');
      counts[ending] = (counts[ending] ?? 0) + 1;
      if (pauseMs > 0) await sleep(pauseMs);
    }
  });
}

process.on('message', () => process.send(endings)).on('disconnect', () => process.exit());
for (const [name, habit] of Object.entries(HABITS)) start(name, habit);
// These calls fill all of the caller's slots, which blocks its other requests. They therefore start halfway through.
await sleep(Number(process.argv[4]) * 500);
start('waiting calls', [5050, () => read(call(wait.name, wait.arguments))]);
