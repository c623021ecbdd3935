import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { post, startGateway } from './support/gateway.js';
import { startGitea } from './support/gitea.js';

const text = (text) => ({ type: 'text', text });
const ROWS = { rows: [1, 2].map((id) => ({ id, name: `é${id}` })) };
const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' };

async function connect(definitions, options) {
  const started = await startGateway(definitions, { store: 'sqlite::memory:', ...options });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${started.url}/mcp`)));
  onTestFinished(() => client.close());
  await client.listTools();
  const said = async (name, input) =>
    (await client.callTool({ name, arguments: input })).content.map((block) => block.text ?? block.type);
  return { ...started, said };
}

async function giving(returned, options = {}, extra = {}) {
  const handler = vi.fn(() => returned);
  const connected = await connect([{ name: 'get', description: '', handler, ...extra }], options);
  return { ...connected, handler, trim: (jq) => connected.said('tools_call', { name: 'get', jq }) };
}
const data = (data) => ({ success: true, data });
const idIn = (notice) => /with the id (\w+)/.exec(notice)[1];

test.each([
  ['data', data(ROWS), '.rows[] | .name, {id}', ['é1\n{"id":1}\né2\n{"id":2}']],
  ['structured content', { content: [text('Two.')], structuredContent: ROWS }, '.rows | length', ['2']],
  ['JSON text', { content: [text(JSON.stringify(ROWS)), IMAGE] }, '.rows[0].id', ['1', 'image']],
  ['a string that holds JSON', data(JSON.stringify(ROWS)), '.rows[1].id', ['2']],
  ['text', { content: [text('a\nb')] }, 'split("\n")[1]', ['b']],
  ['a 64-bit id', data({ id: 9007199254740993n }), '{id}', ['{"id":9007199254740993}']],
  ['a rounded id', data(9007199254740993n), '. + 0', ['9007199254740992', expect.stringContaining('may be rounded')]],
  ['no failure', { success: false, error: { code: 'GONE', message: 'No.' } }, '.a', ['GONE: No.']],
  ['no environment', data(1), '[env, $ENV]', ['[{},{}]']],
  ['no option', data(1), '-.', ['-1']],
])('a filter sees %s', async (_, returned, jq, expected) => {
  expect(await (await giving(returned)).trim(jq)).toEqual(expected);
});

test('a mistake that can be seen beforehand is refused before the tool is confirmed or run', async () => {
  const { trim, said, handler, url } = await giving(data(ROWS), { overrides: { get: { confirm: true } } });
  expect((await trim('.rows |'))[0]).toMatch(/^INVALID_INPUT: The tool has not run.*syntax error/);
  expect((await trim('nope'))[0]).toContain('nope/0 is not defined');
  expect((await trim(5))[0]).toMatch(/^INVALID_INPUT.*jq/);
  expect((await said('tools_call', { name: 'get', args: {} }))[0]).toMatch(/^INVALID_INPUT.*args/);
  expect((await post(`${url}/v1/tools/tools.call`, { name: 'get', jq: '.' })).text).toContain('only over MCP');
  expect(handler).not.toHaveBeenCalled();
});

test.each(['.rows.id', 'repeat("x" * 1e6)', '"x" * 1e8'])('when %s fails, the whole result is kept', async (jq) => {
  const { trim, said, handler } = await giving(data(ROWS));
  const [notice] = await trim(jq);
  expect(notice).toMatch(/^The tool has run, but your filter failed/);
  expect(await said('result_read', { id: idIn(notice), jq: '.' })).toEqual([JSON.stringify(ROWS)]);
  expect(handler).toHaveBeenCalledOnce();
});

test('an empty result that is kept after a failed filter can be read', async () => {
  const { trim, said } = await giving(data(''));
  const [notice] = await trim('.id');
  expect(await said('result_read', { id: idIn(notice), offset: 0 })).toEqual([
    '',
    'From byte 0 of 0. That is the end.',
  ]);
});

test("a filter's memory is bounded", async () => {
  const { trim } = await giving(data('x'));
  expect((await trim('(. * 1e4) as $s | [range(4e4) | $s + tostring] | length'))[0]).toContain(
    'cannot allocate memory',
  );
});

test('without stored results, a failed filter gives the whole result', async () => {
  const { trim } = await giving(data(ROWS), { results: false });
  expect(await trim('.rows[].id')).toEqual(['1\n2']);
  expect(await trim('.rows.id')).toEqual([expect.stringContaining('has run'), JSON.stringify(ROWS)]);
});

test("a default filter is for models, says so, and gives way to the call's own", async () => {
  const outputSchema = z.object({ rows: z.array(z.any()) });
  const overrides = { '*': { jq: '.rows | map(.id)' } };
  const { said, trim, registry } = await giving(data(ROWS), { overrides }, { outputSchema });
  expect(await said('get')).toEqual(['[1,2]', expect.stringContaining('default jq filter: .rows | map(.id)')]);
  expect(await trim('.rows[0].name')).toEqual(['é1']);
  expect((await registry.execute('get', {})).data).toEqual(ROWS);
  expect((await said('tools_search', { query: 'get' }))[0]).toMatch(/^{"tools"/);
  await expect(giving({}, { overrides: { get: { jq: 'map(' } } })).rejects.toThrow(/overrides.get.jq.*syntax error/);
});

test('a filter leaves nothing for the next, however it ends', async () => {
  const { trim } = await giving(data('private'));
  for (const jq of [
    '., error',
    'debug | stderr | halt_error',
    '., halt',
    'def length: 0; length',
    'def f: [f]; input',
  ]) {
    await trim(jq);
    expect(await trim('[length, [inputs]]')).toEqual(['[7,[]]']);
  }
});

test('a large answer is stored, and its pages end at whole outputs and add up to all of it', async () => {
  const returned = data([]);
  const { trim, said } = await giving(returned, { results: { inlineBytes: 1024 } });
  const output = fc.tuple(fc.constantFrom('a', 'é😀', '"\n'), fc.integer({ min: 1, max: 500 }));
  await fc.assert(
    fc.asyncProperty(fc.array(output, { minLength: 1, maxLength: 8 }), async (outputs) => {
      returned.data = ['x'.repeat(1025), ...outputs.map(([piece, count]) => piece.repeat(count))];
      const id = idIn((await trim('.[]'))[0]);
      let all = '';
      for (let offset = 0; offset >= 0; ) {
        const [page, note = ''] = await said('result_read', { id, jq: '.[]', offset });
        expect(Buffer.byteLength(page)).toBeLessThanOrEqual(1024);
        if (note.includes('inside')) expect(Number(/of (\d+) bytes/.exec(note)[1])).toBeGreaterThan(1024);
        all += note.includes('whole output') ? `${page}\n` : page;
        offset = Number(/offset (\d+)/.exec(note)?.[1] ?? -1);
      }
      expect(all).toBe(returned.data.join('\n'));
    }),
    { numRuns: 15, seed: 1 },
  );
});

test("Gitea's issues are trimmed to the fields that were asked for", async (context) => {
  const { url, token } = await startGitea(context);
  const headers = { authorization: `token ${token}` };
  await post(`${url}/api/v1/user/repos`, { name: 'shop' }, headers);
  for (const title of ['Late order', 'Größe']) await post(`${url}/api/v1/repos/tester/shop/issues`, { title }, headers);
  const name = 'gitea__issueListIssues';
  const { said } = await connect([], {
    openapi: { gitea: { spec: `${url}/swagger.v1.json`, headers, include: ['issueListIssues'] } },
    overrides: { [name]: { jq: '.body | map({number, title}) | sort_by(.number)' } },
  });
  const input = { owner: 'tester', repo: 'shop' };
  expect((await said(name, input))[0]).toBe('[{"number":1,"title":"Late order"},{"number":2,"title":"Größe"}]');
  expect(await said('tools_read', { name, arguments: input, jq: '.body[0].user.login' })).toEqual(['tester']);
}, 60_000);
