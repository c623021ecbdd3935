// What the clients do. Each scenario gets a caller's wire, a fresh mark, and the wire of another caller.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { callWithOwnToken, OWN_SOURCES } from './accounts.mjs';
import { requestAndDecide } from './approvals.mjs';
import { attempt, marked, until } from './checks.mjs';
import { legacyClient, modernClient, restClient, scriptClient } from './clients.mjs';
import { checkMarks, messagesOf } from './wire.mjs';

const MEGABYTE = 2 ** 20;
/** The sources that report progress and can be cancelled. */
const LIVE_SOURCES = ['local', 'child', 'remote'];
const ASKING_SOURCES = ['local', 'remote'];

export const pick = (choices) => choices[randomInt(choices.length)];
// These clients never end their sessions, like most real clients.
const mcpClient = (wire) => pick([modernClient, legacyClient])(wire);
const anyClient = (wire) => pick([restClient, modernClient, legacyClient])(wire);
const accept = (answer) => ({ action: 'accept', content: { answer } });

export const echoOf = (source, mark) =>
  source === 'db'
    ? ['db.query', { query: 'SELECT $1::text AS mark, pg_backend_pid() AS pid', params: [mark], mark }]
    : [`${source}__echo`, { mark }];

const echoThrough = (source) => async (wire, mark) => marked(await anyClient(wire), ...echoOf(source, mark));

async function stopsWaiting(wire, source, mark) {
  const hasStopped = async () => /waits\W+false/.test(await marked(restClient(wire), `${source}__waits`, { mark }));
  await until(`${source} to be cancelled`, 10, hasStopped);
}

export const leaveQuestion = async (client, mark) =>
  assert.equal(await attempt(client, `${pick(ASKING_SOURCES)}__ask`, { mark }, { onQuestion() {} }), undefined);

const decided =
  (...decisions) =>
  async (wire, mark, stranger) =>
    requestAndDecide(await anyClient(wire), mark, stranger, decisions);

/** Each scenario is `[weight, run]`. The weight sets how often it is picked. */
export const SCENARIOS = {
  'local tool': [20, echoThrough('local')],
  connector: [10, echoThrough('connector')],
  'OpenAPI service': [10, echoThrough('openapi')],
  'MCP server on stdio': [10, echoThrough('child')],
  'MCP server on HTTP': [5, echoThrough('remote')],
  PostgreSQL: [10, echoThrough('db')],
  script: [
    3,
    async (wire, mark) => {
      const source = pick([...LIVE_SOURCES, 'connector', 'openapi']);
      await marked(scriptClient(await anyClient(wire)), ...echoOf(source, mark));
    },
  ],
  'script that fails': [
    0.5,
    async (wire, mark) => {
      const code = `throw new Error((await tools.local__echo({ mark: '${mark}' })).mark)`;
      const { error } = await (await anyClient(wire)).call('tools.run', { code, mark });
      assert.equal(error?.code, 'SCRIPT_FAILED');
      assert(error.message.includes(`Error: ${mark}`), error.message);
    },
  ],
  'script that is cancelled': [
    0.5,
    async (wire, mark) => {
      const [client, source] = [scriptClient(await mcpClient(wire)), pick(LIVE_SOURCES)];
      const onProgress = (message) => message.includes(mark) && 'cancel';
      assert.equal(await attempt(client, `${source}__wait`, { mark }, { onProgress }), undefined);
      await stopsWaiting(wire, source, mark);
    },
  ],
  'approval, granted': [1, decided('approve', 'approve')],
  'approval, denied': [0.5, decided('deny')],
  'approval, granted and denied at once': [
    0.5,
    (...given) =>
      decided(
        ...pick([
          ['approve', 'deny'],
          ['deny', 'approve'],
        ]),
      )(...given),
  ],
  'own account': [8, async (wire, mark) => callWithOwnToken(await anyClient(wire), pick(OWN_SOURCES), mark)],
  'own account, in a script': [
    1,
    async (wire, mark) => callWithOwnToken(scriptClient(await anyClient(wire)), pick(OWN_SOURCES), mark),
  ],
  cache: [
    10,
    async (wire) => {
      const topic = randomInt(20);
      const answer = await attempt(await anyClient(wire), 'local__cached', { topic });
      assert(
        answer.text.includes(JSON.stringify({ topic, caller: wire.caller })),
        "The cache gave another caller's entry.",
      );
    },
  ],
  search: [
    4,
    async (wire, mark) => {
      const client = await mcpClient(wire);
      assert.match((await attempt(client, 'tools.search', { query: `local echo ${randomInt(1e9)}` })).text, /__echo/);
      await marked(client, 'tools.call', { name: `${pick(LIVE_SOURCES)}__echo`, arguments: { mark } });
    },
  ],
  lists: [
    2,
    async (wire) => {
      const response = await wire.send('GET', pick(['/v1/tools', '/v1/tools?q=echo', '/openapi.json']));
      assert.match(await text(response), /local__echo/);
    },
  ],
  'large result': [
    1,
    async (wire, mark, stranger) => {
      const [client, input] = [await mcpClient(wire), { mark, bytes: randomInt(100_000, MEGABYTE) }];
      const notice = await attempt(client, `${pick(LIVE_SOURCES)}__echo`, input);
      const [, id] = /with the id (\S+)\./.exec(notice.text);
      await marked(client, 'result.read', { id, mark, ...pick([{ jq: '.mark' }, { find: 'mark-' }]) });
      assert.equal((await wire.json('GET', `/v1/results/${id}`)).mark, mark);
      assert.equal((await stranger.json('GET', `/v1/results/${id}`)).error.code, 'NOT_FOUND');
    },
  ],
  progress: [
    4,
    async (wire, mark) => {
      const heard = [];
      const onProgress = (message) => heard.push(message);
      await marked(await mcpClient(wire), `${pick(LIVE_SOURCES)}__echo`, { mark, steps: 3 }, { onProgress });
      assert.deepEqual(heard, [mark, mark, mark]);
    },
  ],
  'question, answered': [
    4,
    async (wire, mark) =>
      marked(await mcpClient(wire), `${pick(ASKING_SOURCES)}__ask`, { mark }, { onQuestion: accept }),
  ],
  'question, never answered': [4, async (wire, mark) => leaveQuestion(await mcpClient(wire), mark)],
  cancellation: [
    4,
    async (wire, mark) => {
      const [client, source] = [await mcpClient(wire), pick(LIVE_SOURCES)];
      assert.equal(await attempt(client, `${source}__wait`, { mark }, { onProgress: () => 'cancel' }), undefined);
      await stopsWaiting(wire, source, mark);
    },
  ],
  'session with a stream': [
    2,
    async (wire, mark) => {
      const client = await legacyClient(wire);
      const stream = await client.listen();
      await marked(client, 'local__echo', { mark });
      await pick([() => stream.destroy(), () => Promise.all([client.end(), text(stream)])])();
    },
  ],
  'listener who vanishes': [1, async (wire) => (await modernClient(wire).listen()).socket.resetAndDestroy()],
  'vanishing mid-upload': [
    2,
    async (wire, mark) => {
      const headers = pick([{}, { 'content-length': MEGABYTE }]);
      const upload = wire.begin('POST', pick(['/mcp', '/v1/tools/local__echo']), { headers });
      await new Promise((resolve) => upload.write(`{"mark":"${mark}","padding":"${'x'.repeat(100_000)}`, resolve));
      upload.destroy();
    },
  ],
  'vanishing mid-call': [
    2,
    async (wire, mark) => {
      const source = pick(LIVE_SOURCES);
      const call = wire.begin('POST', `/v1/tools/${source}__wait`).end(JSON.stringify({ mark }));
      const isWaiting = async () => /waits\W+true/.test(await marked(restClient(wire), `${source}__waits`, { mark }));
      let isAnswered = false;
      call.on('response', () => {
        isAnswered = true;
      });
      await until('the call to arrive', 10, () => isAnswered || isWaiting()).finally(() => call.destroy());
      await stopsWaiting(wire, source, mark);
    },
  ],
  'vanishing mid-answer': [
    0.3,
    async (wire, mark) => (await askForMuch(wire, mark)).on('error', () => {}).socket.resetAndDestroy(),
  ],
  'slow reader': [
    0.2,
    async (wire, mark) => {
      const response = await askForMuch(wire, mark);
      await sleep(1000);
      assert.equal((await json(response)).data.mark, mark);
    },
  ],
};

/** Asks for a response that is larger than the kernel's socket buffers. */
const askForMuch = (wire, mark) => wire.send('POST', '/v1/tools/local__echo', { mark, bytes: 8 * MEGABYTE });

/** Long-lived clients. One of each kind is connected throughout the soak. */
export const LINGERERS = {
  async 'stalled upload'(wire) {
    const upload = wire.begin('POST', '/v1/tools/local__echo', { headers: { 'content-length': 100 } });
    upload.write('{');
    const [response] = await once(upload, 'response');
    assert.equal((await json(response)).error.code, 'UPLOAD_STALLED');
  },
  async 'reader who stops'(wire, mark) {
    const response = await askForMuch(wire, mark);
    await sleep(70_000);
    await assert.rejects(text(response), { code: 'ECONNRESET' }, 'The gateway still held the answer after 70 s.');
  },
  async 'listener through reloads'(wire) {
    let changes = 0;
    for await (const message of messagesOf(await (await mcpClient(wire)).listen())) {
      checkMarks(JSON.stringify(message));
      if (message.method === 'notifications/tools/list_changed' && ++changes === 3) return;
    }
    assert.fail('The stream ended.');
  },
};
