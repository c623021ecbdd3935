// Scripts, in the real sandbox.
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from './support/cli.js';
import { post, rpc, startGateway } from './support/gateway.js';
import { CLIENTS } from './support/mcp-clients.js';
import { echoTool, heldTool } from './support/tools.js';

const READS = { annotations: { readOnlyHint: true } };
const text = (value) => ({ type: 'text', text: value });
const keyOf = (name) => `a-key-that-only-${name}-has`;
const as = (name) => ({ authorization: `Bearer ${keyOf(name)}` });
const authWith = (role) => ({
  keys: { ada: { key: keyOf('ada'), role: 'user' }, bob: { key: keyOf('bob'), role: 'user' } },
  roles: { user: role },
});

async function startScripts(more = [], options = {}) {
  const saved = [];
  const tools = [
    echoTool('data.echo', READS),
    echoTool('mcp', { ...READS, handler: (result) => result }),
    echoTool('save', { handler: (data) => ({ success: true, data: saved.push(data) }) }),
    echoTool('fail', { ...READS, handler: () => ({ success: false, error: { code: 'NO_STOCK', message: 'None.' } }) }),
  ];
  const started = await startGateway([...tools, ...more], { audit: false, ...options });
  const run = (code, tool = 'tools.run', context = {}) => started.registry.execute(tool, { code }, context);
  return { ...started, saved, run };
}

test('takes code in the forms that models write', async () => {
  const { run } = await startScripts();
  const call = '(await tools.data_echo({ n: 2 })).n';
  for (const code of [
    call,
    `return ${call};`,
    `const n: number = ${call};\nn`,
    `\`\`\`ts\r\ninterface A { n: number }\r\nreturn ${call} as A['n']; // two\r\n\`\`\`\n`,
    `\uFEFFasync () => ${call}`,
    `async (tools) => { return ${call}; };`,
    `async function () { return ${call}; }`,
    `(async () => { return ${call}; })()`,
    `export default async function () { return ${call}; }`,
    `const n = ${call};\nexport default n;`,
    `function same(n) { return n; }\nasync function main() { return same(${call}); }`,
    `async function main() { return ${call}; }\nmain();`,
    "return (await tools['data.echo']({ n: 2 })).n",
    'return (await tools.data.echo({ n: 2 })).n',
  ]) {
    expect(await run(code), code).toMatchObject({ data: 2 });
  }
  expect((await run('{ a: 1, b: new Set([2]), c: new Map([["d", 3]]) }')).data).toEqual({ a: 1, b: [2], c: { d: 3 } });
  expect((await run('console.log("a", { b: 1 }); return 1')).data).toEqual({ result: 1, logs: ['a {"b":1}'] });
});

test('gives structured content, else parsed JSON text, else text, and errors that can be caught', async () => {
  const { run } = await startScripts();
  const image = { type: 'image', data: 'AA==', mimeType: 'image/png' };
  for (const [result, data] of [
    [{ content: [text('[1]')], structuredContent: { a: 1 } }, { a: 1 }],
    [{ content: [text(' [1]')] }, [1]],
    [{ content: [text('[é\0'), text('b')] }, '[é\0\nb'],
    [{ content: [text('1.10')] }, '1.10'],
    [{ content: [image] }, [image]],
  ]) {
    expect((await run(`tools.mcp(${JSON.stringify(result)})`)).data).toEqual(data);
  }
  const caught = await run('try { await tools.fail() } catch (e) { return [e instanceof Error, e.code, e.message] }');
  expect(caught.data).toEqual([true, 'NO_STOCK', 'None.']);
});

test('a truncated line, write or error never ends in half of a character', async () => {
  const { run } = await startScripts();
  for (const padding of ['', 'x']) {
    const long = padding + '😀'.repeat(5000);
    const { error } = await run(`await tools.save({ a: '${long}' }); throw new Error('${long}');`);
    expect([error.message.isWellFormed(), error.details.writes[0].arguments.isWellFormed()]).toEqual([true, true]);
  }
});

test('passes long numbers on exactly, and refuses one that the code itself would round', async () => {
  const { url, run, saved } = await startScripts();
  const json = '{"id":9007199254740993,"sum":0.12345678901234567891}';
  const code = `tools.mcp(${JSON.stringify({ content: [text(json)] })})`;
  expect((await post(`${url}/v1/tools/tools.run`, { code })).text).toContain(json);
  expect((await run('tools.save({ id: 9007199254740993 })')).error.message).toContain('Write it as 9007199254740993n');
  await run('tools.save({ id: 9007199254740993n })');
  expect(saved).toEqual([{ id: 9007199254740993n }]);
});

test('has base64, text encoding and URL, and nothing of the host or of an earlier run', async () => {
  const { run } = await startScripts();
  const { data } = await run(`
    globalThis.left = Array.prototype.left = 1;
    const url = new URL('../b?x=1', 'https://example.com/a/c');
    url.searchParams.append('y', 'é &');
    url.hash = 'top';
    const base64 = new TextEncoder().encode('é').toBase64();
    return [url, [...new URLSearchParams({ a: 1 })], btoa('a'), new TextDecoder().decode(Uint8Array.fromBase64(base64))]`);
  expect(data).toEqual(['https://example.com/b?x=1&y=%C3%A9+%26#top', [['a', '1']], 'YQ==', 'é']);
  const kinds = await run('[typeof left, typeof [].left, typeof fetch, typeof process, typeof std]');
  expect(kinds.data).toEqual(Array(5).fill('undefined'));
  expect((await run('import fs from "node:fs"; fs.x')).error.message).toContain('cannot import');
  expect((await run('await import("node:fs")')).error.code).toBe('SCRIPT_FAILED');
});

test('a failure names its line, and the writes that had happened', async () => {
  const { run } = await startScripts();
  const { error } = await run(
    'type A = 1;\nawait tools.save({ n: 1 });\nawait tools.data_echo();\nawait tools.fail();',
  );
  expect(error).toMatchObject({
    code: 'SCRIPT_FAILED',
    details: { line: 4, writes: [{ tool: 'save', arguments: '{"n":1}', outcome: 'OK' }] },
  });
  expect(error.message).toMatch(
    /^fail failed with NO_STOCK: None.\nAt line 4: await tools.fail.*\n.*\n- save {"n":1}$/,
  );
  for (const code of ['let a;\nreturn a.b', '1;\nconst = 2', 'let a;\nlet a', '1;\ntools.fail(); return 1']) {
    expect((await run(code)).error.details, code).toEqual({ line: 2, writes: [] });
  }
  expect((await run('let a;\nconst { b } = a')).error.message).toMatch(/At or just after line [12]/);
  expect((await run('return { a: tools.data_echo() }')).error.message).toContain('await');
  expect((await run('await new Promise(() => {})')).error.message).toContain('nothing will settle');
});

test('calls that were not awaited finish, and so does a write that had begun when the script failed', async () => {
  const slow = heldTool('slow');
  const { run, saved } = await startScripts([slow.tool]);
  await run('[1, 2].forEach(async (n) => { await tools.data_echo(); await tools.save({ n }); })');
  expect(saved).toEqual([{ n: 1 }, { n: 2 }]);
  const failing = run('await Promise.all([tools.slow(), tools.fail()])');
  await slow.started;
  setTimeout(slow.finish, 100);
  expect((await failing).error.details.writes).toEqual([{ tool: 'slow', arguments: '{}', outcome: 'OK' }]);
});

test('runs 16 calls side by side, and the rest in turn', async () => {
  let [running, most] = [0, 0];
  const handler = async (data) => {
    most = Math.max(most, ++running);
    await eventually(() => expect(most).toBeGreaterThan(15));
    running--;
    return { success: true, data: data.n };
  };
  const { run } = await startScripts([echoTool('wait', { handler })]);
  const { data } = await run('Promise.all(Array.from({ length: 40 }, (_, n) => tools.wait({ n })))');
  expect([data, most]).toEqual([[...Array(40).keys()], 16]);
});

test('tools.runReadOnly reaches no write by any route', async () => {
  const handler = async (_input, context) => context.call('save');
  const { run, saved } = await startScripts([echoTool('indirect', { ...READS, handler })]);
  for (const code of [
    'tools.save()',
    'tools.tools_call({ name: "save" })',
    'tools.tools_read({ name: "save" })',
    'tools.tools_run({ code: "tools.save()" })',
    'tools.tools_call({ name: "tools.run", arguments: { code: "tools.save()" } })',
    'tools.indirect()',
  ]) {
    expect((await run(code, 'tools.runReadOnly')).error.message, code).toContain('REFUSED');
  }
  expect(saved).toEqual([]);
  const read = await run('tools.tools_call({ name: "data.echo", arguments: { n: 1 } })', 'tools.runReadOnly');
  expect(read.data).toEqual({ n: 1 });
  expect((await run('tools.tools_run({ code: "1" })')).error.message).toContain('cannot run a script');
});

test.each([
  ['while (true) try { while (true); } catch {}', 'TIMEOUT', 'At line 1'],
  ['for (;;) await 1', 'TIMEOUT', 'was stopped'],
  ['/(a+)+$/.test("a".repeat(50) + "b")', 'TIMEOUT', 'was stopped'],
  ['Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)', 'TIMEOUT', 'was stopped'],
  ['const all = []; for (;;) all.push(new Uint8Array(1e6))', 'SCRIPT_FAILED', '16 MiB of memory'],
  ['const all = []; for (;;) all.push({})', 'SCRIPT_FAILED', '16 MiB of memory'],
  ['const down = () => down() + 1; down()', 'SCRIPT_FAILED', 'call stack'],
  ['for (;;) try { await tools.data_echo() } catch {}', 'SCRIPT_FAILED', 'limit of 20 calls'],
])('%s ends with a clear error', async (code, errorCode, words) => {
  const timeout = errorCode === 'TIMEOUT' ? '700ms' : '20s';
  const { run } = await startScripts([], { scripts: { timeout, memory: 16, calls: 20 } });
  await eventually(async () => expect((await run('1')).data).toBe(1));
  const { error } = await run(`await tools.save(); ${code}`);
  expect(error).toMatchObject({ code: errorCode, message: expect.stringContaining(words) });
  expect(error.message).toContain('- save {}');
  await eventually(async () => expect((await run('1')).data).toBe(1));
});

test("reports a tool's progress, and stops the tool when it is cancelled", async () => {
  const slow = heldTool('slow');
  const { run } = await startScripts([slow.tool]);
  const [leaving, reports] = [new AbortController(), []];
  const progress = (step, _total, message) => reports.push([step, message]);
  const running = run('await tools.save(); await tools.slow()', 'tools.run', { signal: leaving.signal, progress });
  const context = await slow.started;
  context.progress(50, 100, 'Half.');
  await Promise.all([once(context.signal, 'abort'), leaving.abort()]);
  const { error } = await running;
  expect([error.code, ...error.details.writes.map(({ outcome }) => outcome)]).toEqual(['CANCELLED', 'OK', 'CANCELLED']);
  expect(reports.flat()).toEqual([1, 'Called save.', 2, 'Half.']);
});

test("one caller's scripts leave a thread for another's", async () => {
  const held = [];
  const wait = echoTool('wait', { handler: () => new Promise((finish) => held.push(finish)) });
  const { run } = await startScripts([wait]);
  const leaving = new AbortController();
  const greedy = Array.from({ length: 10 }, () =>
    run('tools.wait()', 'tools.run', { userId: 'ada', signal: leaving.signal }),
  );
  await eventually(() => expect(held).toHaveLength(7));
  expect((await run('1', 'tools.run', { userId: 'bob' })).data).toBe(1);
  leaving.abort();
  expect((await Promise.all(greedy)).map(({ error }) => error.code)).toEqual(Array(10).fill('CANCELLED'));
});

test('a large return value is stored, and only its owner can get it in a script', async () => {
  const { url } = await startScripts([], { auth: authWith({ allow: ['*'] }) });
  const run = async (code, name) =>
    (await rpc(url, 'tools/call', { name: 'tools_run', arguments: { code } }, as(name))).text;
  const [id] = /\b[\da-f]{32}\b/.exec(await run('Array.from({ length: 20000 }, (_, n) => ({ n }))', 'ada'));
  expect(await run(`(await results.get('${id}')).at(-1)`, 'ada')).toContain('{"n":19999}');
  expect(await run(`results.get('${id}')`, 'bob')).toContain('results.get failed with NOT_FOUND');
});

test.each([
  [{}, false],
  [{ discovery: 'search' }, true],
  [{ scripts: {} }, true],
  [{ discovery: 'search', scripts: false }, false],
])('with %j, whether scripts are listed is %s', async (options, isListed) => {
  const { url, run } = await startScripts([], options);
  const names = (await rpc(url, 'tools/list')).body.result.tools.map(({ name }) => name);
  expect([names.includes('tools_run'), names.includes('tools_runReadOnly')]).toEqual([isListed, isListed]);
  expect((await run('1')).error?.code).toBe(options.scripts === false ? 'TOOL_NOT_FOUND' : undefined);
});

describe.each(CLIENTS)('$name', ({ create, Http, answer, call }) => {
  test('is asked to confirm in the middle of a script, and nothing runs twice', async () => {
    const { url, saved } = await startScripts([], { overrides: { save: { confirm: true } } });
    const client = create();
    answer(client, 'elicitation/create', ({ params }) =>
      params.message.includes('"n": 2') ? { action: 'decline' } : { action: 'accept', content: {} },
    );
    await client.connect(new Http(new URL(`${url}/mcp`)));
    onTestFinished(() => client.close());
    const code = `const save = (n) => tools.save({ n }).then(() => 'OK', (error) => error.code);
      return { all: [await save(1), ...(await Promise.all([save(2), save(3)]))] }`;
    const result = await call(client, { name: 'tools_run', arguments: { code } });
    expect(result.structuredContent).toEqual({ all: ['OK', 'REFUSED', 'OK'] });
    expect(saved).toEqual([{ n: 1 }, { n: 3 }]);
  });
});

test('a failure quotes the call that is not a function, and says what there is in place of Buffer', async () => {
  const { run } = await startScripts();
  const said = async (code) => (await run(code)).error.message;
  const padding = 'a.n = 1; '.repeat(40);
  expect(await said(`const a = {}; ${padding}a.missing(1); ${padding}return 1`)).toMatch(
    /line 1: ….*a\.missing\(1\).*…/,
  );
  expect(await said('const a = [];\nreturn a\n  .missing(\n    1,\n    2)')).toMatch(/At line \d: \.missing\(/);
  expect(await said('Buffer.from("a")')).toContain('Uint8Array.fromBase64');
  expect(await said('fetch("a")')).toContain('it has tools, results');
  expect(await said('rowz.length')).not.toContain('Node');
  const roundTrip = 'new TextDecoder().decode(Uint8Array.fromBase64(new TextEncoder().encode("é").toBase64()))';
  expect((await run(roundTrip)).data).toBe('é');
});

test('an argument works under its own name and under the one that MCP lists', async () => {
  const inputSchema = { type: 'object', properties: { 'page[size]': { type: 'number' } }, required: ['page[size]'] };
  const { run, url } = await startScripts([echoTool('paged', { inputSchema })]);
  for (const input of [{ 'page[size]': 2 }, { page_size_: 2 }]) {
    expect((await run(`tools.paged(${JSON.stringify(input)})`)).data).toEqual({ 'page[size]': 2 });
    const params = { name: 'tools_call', arguments: { name: 'paged', arguments: input } };
    const { body } = await post(`${url}/mcp`, { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    expect(body.result.structuredContent).toEqual({ 'page[size]': 2 });
  }
});
