import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BaseConnector, registerConnector } from 'toolyard';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, run } from './support/cli.js';
import { startGateway } from './support/gateway.js';

/** Longer than the storage stays on with nothing running. */
const PAST_IDLE_MS = 200;

class Helper {
  constructor(connector, http) {
    this.throughConnector = () => connector.httpClient.get('/');
    this.throughClient = () => http.get('/');
  }
}

class Desk extends BaseConnector {
  name = 'desk';
  description = 'Says who calls.';
  #helper = new Helper(this, this.httpClient);
  #arrow = () => this.httpClient.get('/');
  work = async () => {
    const replies = [await this.#arrow(), await this.#helper.throughConnector(), await this.#helper.throughClient()];
    return [...replies.map(({ data }) => data), this.config.headers['x-user']];
  };

  getTools() {
    return [{ name: 'desk_run', description: 'Runs.', inputSchema: { type: 'object' } }];
  }

  async executeTool(_name, { waitMs = 0 }) {
    await sleep(waitMs);
    return { success: true, data: await this.work() };
  }
}

/** The service answers with the caller that it was told of. */
async function startDesk() {
  const server = createServer(({ url, headers }, response) => {
    response.setHeader('content-type', 'text/plain');
    setTimeout(() => response.end(headers['x-user']), url === '/slow' ? PAST_IDLE_MS : 0);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const settings = { apiUrl: `http://127.0.0.1:${server.address().port}`, apiKey: 'test-key' };
  const { registry } = await startGateway([], {
    connectors: { desk: { ...settings, headers: { 'x-user': `\${caller.id}` } } },
  });
  const desk = new Desk();
  registerConnector(desk, registry);
  const call = async (id, args = {}) =>
    (await registry.execute('desk_run', args, { principal: { via: 'key', id, roles: ['admin'] } })).data;
  return { desk, call };
}

test('private members, arrow functions and helpers work for their own caller, across idle times', async () => {
  const { call } = await startDesk();
  for (let round = 0; round < 2; round++) {
    const answers = await Promise.all([call('ann', { waitMs: PAST_IDLE_MS }), call('bob'), call('eve')]);
    expect(answers).toEqual(['ann', 'bob', 'eve'].map((id) => [id, id, id, id]));
    await sleep(PAST_IDLE_MS);
  }
});

test('requests that follow each other past the end of a call keep its caller', async () => {
  const { desk, call } = await startDesk();
  let background = Promise.resolve({});
  desk.work = () => {
    background = desk.httpClient.get('/slow').then(() => desk.httpClient.get('/'));
    return 'started';
  };
  await call('ann');
  expect((await background).data).toBe('ann');
});

test("a request with no call gets nobody's credentials, cached or not", async () => {
  const { desk, call } = await startDesk();
  await call('ann');
  for (const cache of [false, '1m'])
    await expect(desk.httpClient.get('/', { cache })).rejects.toThrow('during a tool call');
});

test('promises are no longer tracked once connectors are idle', async () => {
  const script = `
    import { executionAsyncId } from 'node:async_hooks';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { BaseConnector, executeMcpTool, registerConnector } from 'toolyard';
    class Idle extends BaseConnector {
      name = 'idle';
      getTools = () => [{ name: 'idle_run', description: 'Runs.' }];
      executeTool = () => ({ content: [{ type: 'text', text: 'done' }] });
    }
    registerConnector(new Idle({ apiUrl: 'http://127.0.0.1:1', apiKey: 'test-key' }));
    const { content } = await executeMcpTool('idle_run');
    await sleep(${PAST_IDLE_MS});
    await null;
    console.log(content[0].text, executionAsyncId());`;
  // Only a tracked promise has an id.
  expect((await run(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT })).stdout).toBe('done 0\n');
});
