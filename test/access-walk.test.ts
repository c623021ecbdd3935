// Every route and every MCP method, as nobody, as the wrong user and as the right one.
import { expect, test, vi } from 'vitest';
import { createRouter, routeTable } from '../src/platform/http/router.js';
import { METHODS } from '../src/surfaces/mcp/methods.js';
import { TASK_METHODS } from '../src/surfaces/mcp/modern/tasks.js';
import { sessionCookie } from './support/account.js';

import { makeProject } from './support/cli.js';
import { rpc, startGateway } from './support/gateway.js';
import { askingTool, modernRequest, openSession, send as sendTo, taskRequest } from './support/mcp-wire.js';
import { startService } from './support/service-client.js';
import { echoTool } from './support/tools.js';

// Only to see which routes the gateway registers.
vi.mock('../src/platform/http/router.js', { spy: true });

/** Only the right user may ever see this, unless they sent it themselves. */
const MARK = 'payroll';
const RIGHT = { authorization: 'Bearer right-key' };
const WRONG = { authorization: 'Bearer wrong-key' };
const FORMS = ['connect', 'token', 'disconnect', 'decide'];
const EMPTY_CLASS = Buffer.from(
  `cafebabe000000340005010001410700010100106a6176612f6c616e672f4f626a6563740700030021000200040000000000000000`,
  'hex',
);

async function start(more = [], entry = 'its own port') {
  const folder = makeProject({ 'classes/A.class': EMPTY_CLASS });
  const shown = () => MARK;
  const { url, gateway } = await startGateway(
    [
      echoTool('open'),
      ...more,
      echoTool(`${MARK}.run`, { handler: () => ({ success: true, data: MARK }) }),
      echoTool(`${MARK}.all`, { handler: () => ({ success: true, data: MARK.repeat(20_000) }) }),
      echoTool(`${MARK}.pay`),
      { name: 'sheet', uri: `${MARK}://sheet`, read: shown },
      { name: 'slip', uri: `${MARK}://slips/{id}`, read: shown },
      { name: `${MARK}.letter`, render: shown, complete: () => [MARK] },
    ],
    {
      store: `sqlite:${folder}/db`,
      jvm: { [MARK]: { classpath: [`${folder}/classes`] } },
      overrides: { [`${MARK}.pay`]: { approve: 'admin' } },
      auth: {
        keys: { right: { key: 'right-key', role: 'finance' }, wrong: { key: 'wrong-key', role: 'guest' } },
        roles: { finance: { allow: [`${MARK}*`], sources: [MARK] }, guest: { allow: ['open'] } },
        oidc: { issuer: (await startService(() => [404, {}, ''])).url, audience: 'toolyard' },
      },
    },
  );
  const send = entry === 'gateway.fetch' ? (...args) => gateway.fetch(new Request(...args)) : fetch;
  const ask = async (method, path, body, headers) => {
    const response = await send(url + path, { method, body: body && JSON.stringify(body), headers });
    const isStream = response.headers.get('content-type') === 'text/event-stream';
    if (isStream) await response.body.cancel();
    return { status: response.status, text: isStream ? '' : await response.text() };
  };
  return { url, ask };
}

const ENTRIES = ['its own port', 'gateway.fetch'];

test.each(ENTRIES)('every route, through %s', async (entry) => {
  const { url, ask } = await start([], entry);
  const stored = (await rpc(url, 'tools/call', { name: `${MARK}.all` }, RIGHT)).body.result.structuredContent
    .storedResult;
  const waiting = JSON.parse((await ask('POST', `/v1/tools/${MARK}.pay`, {}, RIGHT)).text).error.details;
  const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const open = { statuses: [200, 200, 200] };
  const filtered = { statuses: [401, 200, 200], shows: true };
  const hidden = (at, rest) => ({ statuses: [401, 404, 200], at, ...rest });
  const forAdmins = (at) => ({ statuses: [401, 403, 403], at });
  const mcp = (path, at, posted) => ({
    [`POST ${path}`]: { ...posted, at, body: list },
    [`GET ${path}`]: hidden(at, { inSession: true }),
    [`DELETE ${path}`]: hidden(at, { inSession: true }),
  });
  const expectations = {
    ...mcp('/mcp', undefined, filtered),
    ...mcp('/api/v1/mcp', undefined, filtered),
    ...mcp('/graphql/mcp', undefined, filtered),
    ...mcp('/mcp/:source', `/mcp/${MARK}`, hidden()),
    'GET /v1/tools': filtered,
    'GET /v1/tools/stats': filtered,
    'POST /v1/tools/stats': { statuses: [401, 404, 404] },
    'GET /v1/tools/:name': hidden(`/v1/tools/${MARK}.run`),
    'POST /v1/tools/:name': hidden(`/v1/tools/${MARK}_run`),
    'GET /openapi.json': filtered,
    'GET /v1/calls/:id': hidden(`/v1/calls/${waiting.id}`, { shows: true }),
    'GET /v1/results/:id': hidden(`/v1/results/${stored.id}`),
    [`GET /graphql/api/v1/schemas/${MARK}/entity-class`]: hidden(`/graphql/api/v1/schemas/${MARK}/entity-class`),
    'GET /metrics': filtered,
    'GET /console': open,
    'GET /console/assets/:file': { ...open, at: '/console/assets/main.js' },
    'POST /console/api/session': { statuses: [401, 401, 401], body: { token: 'guess' } },
    'GET /console/api/overview': forAdmins(),
    'POST /console/api/reload': forAdmins(),
    'GET /console/api/sources/:name/log': forAdmins(`/console/api/sources/${MARK}/log`),
    'POST /console/api/sources/:name/restart': forAdmins(`/console/api/sources/${MARK}/restart`),
    'GET /console/api/calls': forAdmins(),
    'GET /console/api/changes': forAdmins(),
    'GET /console/api/tools': forAdmins(),
    'GET /console/api/tools/:name': forAdmins(`/console/api/tools/${MARK}.run`),
    'POST /console/api/read': forAdmins(),
    'GET /console/api/keys': forAdmins(),
    'POST /console/api/keys': forAdmins(),
    'POST /console/api/keys/update': forAdmins(),
    'POST /console/api/keys/revoke': forAdmins(),
    'GET /console/api/roles': forAdmins(),
    'GET /console/api/approvals': forAdmins(),
    'POST /console/api/approvals/decide': forAdmins(),
    'POST /console/api/run': forAdmins(),
    'POST /console/api/answer': forAdmins(),
    'GET /console/api/sign-in': open,
    // A key in a header counts for nothing on the account page. The next test walks it with sessions.
    'GET /account': open,
    'GET /account/callback': open,
    'GET /account/sign-in': { statuses: [404, 404, 404] },
    ...Object.fromEntries(
      ['sign-in', 'sign-out', ...FORMS].map((form) => [`POST /account/${form}`, { statuses: [403, 403, 403] }]),
    ),
    'GET /account/sign-in/callback': { statuses: [403, 403, 403] },
    'GET /healthz': open,
    'GET /readyz': open,
  };

  const routes = [...vi.mocked(createRouter).mock.lastCall[0], ...vi.mocked(routeTable).mock.calls.flat(2)];
  expect(routes.length).toBeGreaterThanOrEqual(Object.keys(expectations).length);
  for (const { method, path } of routes) {
    const label = `${method} ${path}`;
    const expected = path.startsWith('/.well-known/oauth-protected-resource') ? open : expectations[label];
    expect(expected, `Say here who may use ${label}.`).toBeDefined();
    const { at = path, body, statuses, shows, inSession } = expected;
    const { 'mcp-session-id': id } = await openSession(url, RIGHT);
    const answers = [];
    for (const who of [{}, WRONG, RIGHT])
      answers.push(await ask(method, at, body, { ...who, ...(inSession && { 'mcp-session-id': id }) }));

    expect(
      answers.map(({ status }) => status),
      label,
    ).toEqual(statuses);
    if (!at.includes(MARK)) expect(answers[0].text + answers[1].text, label).not.toContain(MARK);
    if (shows) expect(answers[2].text, label).toContain(MARK);
  }
});

test.each(ENTRIES)('through %s, a browser session opens only the account page', async (entry) => {
  const { url, ask } = await start([], entry);
  const [cookie, foreign] = [await sessionCookie(url, 'right-key'), 'http://127.0.0.1:1'];
  const withCookie = { cookie, origin: url, 'toolyard-session': '1' };
  expect((await ask('GET', '/account', undefined, { cookie })).text).toContain('Your account');
  expect((await ask('GET', '/account', undefined, RIGHT)).text).not.toContain('Your account');

  const routes = [...vi.mocked(createRouter).mock.lastCall[0], ...vi.mocked(routeTable).mock.calls.flat(2)];
  for (const { method, path } of routes.filter((route) => !route.open && !route.probe)) {
    const isForAdmins = path.startsWith('/console/') && !path.endsWith('/session');
    expect((await ask(method, path, undefined, withCookie)).status, `${method} ${path}`).toBe(isForAdmins ? 403 : 401);
    expect((await ask(method, path, undefined, { cookie })).status, `${method} ${path}`).toBe(401);
  }
  for (const form of FORMS) {
    const send = async (headers) => (await ask('POST', `/account/${form}`, undefined, headers)).status;
    // Nobody; another site's page; a form that was not made for this person.
    expect(
      [await send({ origin: url }), await send({ cookie, origin: foreign }), await send(withCookie)],
      form,
    ).toEqual([401, 403, 403]);
  }
});

test('`call.status`', async () => {
  const { url, ask } = await start();
  const waiting = JSON.parse((await ask('POST', `/v1/tools/${MARK}.pay`, {}, RIGHT)).text).error.details;
  const status = (who, id = waiting.id) => rpc(url, 'tools/call', { name: 'call_status', arguments: { id } }, who);
  expect((await status({})).status).toBe(401);
  expect((await status(WRONG)).text).toBe((await status(WRONG, 'unknown')).text);
  expect((await status(RIGHT)).text).toContain(MARK);
});

test.each(['older', 'modern'])('every MCP method, in the %s era', async (era) => {
  const { url, ask } = await start();
  // With `word` misspelled, each request names nothing that exists.
  const requests = (word) => ({
    'tools/list': {},
    'prompts/list': {},
    'resources/list': {},
    'resources/templates/list': {},
    'tools/call': { name: `${word}.run` },
    'prompts/get': { name: `${word}.letter` },
    'resources/read': { uri: `${word}://slips/1` },
    'completion/complete': { ref: { type: 'ref/prompt', name: `${word}.letter` }, argument: { name: 'a', value: '' } },
  });
  const handshakes =
    era === 'older'
      ? {
          initialize: { protocolVersion: '2025-11-25' },
          ping: {},
          'logging/setLevel': { level: 'debug' },
          'resources/subscribe': { uri: `${MARK}://sheet` },
          'resources/unsubscribe': { uri: `${MARK}://sheet` },
        }
      : { 'server/discover': {}, 'subscriptions/listen': { notifications: {} } };
  expect(Object.keys(requests(MARK)).sort()).toEqual([...METHODS.keys()].sort());

  const send = async (method, params, who) => {
    if (era === 'older')
      return ask(
        'POST',
        '/mcp',
        { jsonrpc: '2.0', id: 1, method, params },
        who.authorization ? await openSession(url, who) : who,
      );
    const { body, headers } = modernRequest(method, params);
    return ask('POST', '/mcp', body, {
      ...headers,
      ...who,
      'mcp-name': params.name ?? params.uri ?? '',
      accept: 'text/event-stream',
    });
  };
  for (const [method, params] of Object.entries(requests(MARK))) {
    expect((await send(method, params, {})).status, method).toBe(401);
    const [forbidden, unknown] = [
      await send(method, params, WRONG),
      await send(method, requests('payrol1')[method], WRONG),
    ];
    expect(unknown.text, method).not.toContain(MARK);
    expect({ ...forbidden, text: forbidden.text.replaceAll(MARK, 'payrol1') }, method).toEqual(unknown);
    expect(JSON.stringify(JSON.parse((await send(method, params, RIGHT)).text).result), method).toContain(MARK);
  }
  for (const [method, params] of Object.entries(handshakes)) {
    const answers = await Promise.all([{}, WRONG, RIGHT].map((who) => send(method, params, who)));
    expect(
      answers.map(({ status }) => status),
      method,
    ).toEqual([401, 200, 200]);
    expect(answers[1].text, method).not.toMatch(/payroll|"error"/);
  }
});

test('every method of the Tasks extension', async () => {
  const asking = askingTool();
  const handler = async (input, context) => {
    await new Promise((resolve) => setTimeout(resolve, 200));
    return asking.handler(input, context);
  };
  const { url } = await start([{ ...asking, name: `${MARK}.ask`, metadata: { longRunning: true }, handler }]);
  const { taskId } = (await sendTo(url, taskRequest('tools/call', { name: `${MARK}.ask` }), RIGHT)).body.result;
  const inputResponses = { sure: { action: 'decline' } };
  const use = (method, who, id = taskId) => sendTo(url, taskRequest(method, { taskId: id, inputResponses }), who);
  const status = async () => (await use('tasks/get', RIGHT)).body.result.status;
  await expect.poll(status).toBe('input_required');

  for (const method of TASK_METHODS) {
    expect((await use(method, {})).status, method).toBe(401);
    const [forbidden, unknown] = [await use(method, WRONG), await use(method, WRONG, 'no-such-task')];
    expect(forbidden.body.error.code, method).toBe(-32602);
    expect([forbidden.status, forbidden.text], method).toEqual([unknown.status, unknown.text]);
    expect(await status(), method).toBe('input_required');
    const older = await rpc(url, method, { taskId }, await openSession(url, WRONG));
    expect(older.body.error.code, method).toBe(-32601);
  }
  for (const method of TASK_METHODS) expect((await use(method, RIGHT)).body.result.resultType, method).toBe('complete');
});
