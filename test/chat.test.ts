import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import Database from 'libsql';
import { aiChatTool, contextStatsTool } from 'toolyard';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeProject, serve } from './support/cli.js';
import { runPage } from './support/docs.js';
import { post, startGateway } from './support/gateway.js';
import { startLlama } from './support/llama.js';
import { freePort } from './support/ports.js';
import { listenOnLoopback } from './support/service-client.js';

vi.setConfig({ testTimeout: 90_000 });

const conversationId = 'trip';

async function startChat(chat, definitions = []) {
  const file = join(makeProject(), 'state.db');
  const { registry } = await startGateway(definitions, { chat, store: `sqlite:${file}` });
  const call = (name, input, context) => registry.execute(name, { conversationId, ...input }, context);
  return { file, call, say: (message, input, context) => call('ai.chat', { message, ...input }, context) };
}

async function faultyModel(model, answer) {
  const address = await listenOnLoopback(createServer((_request, response) => answer(response)));
  return { model, baseUrl: `http://${address}/v1`, timeout: '500ms' };
}
const limited = (response) => response.writeHead(429, { 'retry-after': '7' }).end();
const brokenOff = (response) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end('data: {"choices":[{"delta":{"content":"Ha"}}]}\n\n');

async function serveChat(cwd) {
  const server = await serve([], { cwd });
  const call = async (name, input) => (await post(`${server.url}/v1/tools/${name}`, { conversationId, ...input })).body;
  return { ...server, call };
}

test('the page works as shown, and its script exits by itself', async (context) => {
  const { baseUrl, apiKey } = await startLlama(context);
  await runPage('docs/chat.md', { env: { OPENAI_API_KEY: apiKey }, replace: { 'http://127.0.0.1:8080/v1': baseUrl } });
});

test.for(['openai', 'anthropic'])(
  '%s: a turn streams, is priced, and is kept for its caller',
  async (provider, context) => {
    const model = { ...(await startLlama(context)), provider, price: { input: 2e6, output: 3e6 } };
    const { say, call } = await startChat({ models: [model] });
    let streamed = '';
    const progress = (_step, _total, text = '') => (streamed += text);
    const { data, error } = await say('a\0b 🌍', { maxTokens: 9999 }, { progress });
    expect(error).toBeUndefined();
    const sent = (await call('chat.context_stats')).data.contextTokens;
    const usage = { tokensUsed: sent + 24, cost: sent * 2 + 24 * 3 };
    expect(data).toEqual({ response: streamed, conversationId, model: 'tiny', truncated: true, ...usage });
    expect((await call('chat.history')).data.messages).toMatchObject([{ content: 'a\0b 🌍' }, { content: streamed }]);
    await say('More.');
    expect((await call('chat.context_stats')).data.contextTokens).toBeGreaterThan(sent + 24);
    expect((await call('chat.history', { offset: 2, limit: 1 })).data).toMatchObject({
      messages: [{ content: 'More.' }],
      nextOffset: 3,
    });

    for (const name of ['chat.history', 'chat.context_stats', 'chat.delete']) {
      expect((await call(name, {}, { userId: 'other' })).error.code).toBe('CONVERSATION_NOT_FOUND');
    }
    expect((await call('chat.delete')).data).toEqual({ deleted: true });
    await say('Anew.');
    expect((await call('chat.history')).data.messages).toHaveLength(2);
  },
);

test('the next model takes over from a limited, down, silent or broken one, but not from a wrong key', async (context) => {
  const llama = await startLlama(context);
  const models = [
    await faultyModel('limited', limited),
    await faultyModel('overloaded', (response) => response.writeHead(529).end()),
    await faultyModel('silent', () => {}),
    await faultyModel('broken', brokenOff),
    { model: 'down', baseUrl: `http://127.0.0.1:${await freePort()}/v1` },
    llama,
    { ...llama, model: 'locked', apiKey: 'wrong-key' },
  ];
  const { say } = await startChat({ models });
  expect((await say('Hello')).data.model).toBe('tiny');
  expect((await say('Hello', { model: 'locked' })).error).toMatchObject({
    code: 'UPSTREAM_ERROR',
    message: expect.stringContaining('401'),
  });
  expect((await say('Hello', { model: 'other' })).error.code).toBe('INVALID_INPUT');
});

test('a failed turn says why, and leaves nothing', async () => {
  const cases = [
    [[], { code: 'UNAVAILABLE', message: expect.stringContaining('chat.models') }],
    [[await faultyModel('limited', limited)], { code: 'RATE_LIMITED', retryAfter: 7 }],
    [[await faultyModel('broken', brokenOff)], { code: 'UNAVAILABLE' }],
    [[await faultyModel('unasked', limited)], { code: 'TOO_LARGE' }, 'x'.repeat(48_000)],
  ];
  for (const [models, error, message = 'Hello'] of cases) {
    const { say, call } = await startChat({ models });
    expect((await say(message)).error).toMatchObject(error);
    expect((await call('chat.history')).error.code).toBe('CONVERSATION_NOT_FOUND');
  }
});

test("a message with more bytes than the budget has tokens is taken or refused by the model's count", async (context) => {
  const { say } = await startChat({ contextTokens: 1024, models: [await startLlama(context, 1024)] });
  // This model has a token for each byte, but only one for the three of `▁`.
  expect((await say('▁'.repeat(600))).data.tokensUsed).toBeGreaterThan(1200);
  expect((await say('x'.repeat(1100), { conversationId: 'dense' })).error.code).toBe('TOO_LARGE');
});

test('a caller whose conversations are full is refused, and only `keep` deletes any', async (context) => {
  const { say, call, file } = await startChat({ maxBytes: 1500, keep: '30d', models: [await startLlama(context)] });
  await say('x'.repeat(600));
  await say('x'.repeat(600));
  expect((await say('More', { conversationId: 'new' })).error.message).toContain('chat.delete');
  expect((await say('Mine', {}, { userId: 'other' })).error).toBeUndefined();

  const store = new Database(file);
  onTestFinished(() => store.close());
  const wait = (days) => store.exec(`UPDATE conversations SET used_at = used_at - ${days * 86_400_000}`);
  wait(29);
  expect((await say('More', { conversationId: 'new' })).error.code).toBe('TOO_LARGE');
  wait(2);
  expect((await say('More', { conversationId: 'new' })).error).toBeUndefined();
  expect((await call('chat.history')).error.code).toBe('CONVERSATION_NOT_FOUND');
});

test('a system text that comes with a later turn counts against `maxBytes`', async (context) => {
  const { say } = await startChat({ maxBytes: 1500, models: [await startLlama(context)] });
  await say('One', { maxTokens: 9 });
  expect((await say('Two', { maxTokens: 9, system: 'x'.repeat(1200) })).error).toBeUndefined();
  expect((await say('Three')).error.message).toContain('chat.delete');
});

test('a cancelled turn leaves nothing, and frees the next', async (context) => {
  const { say, call } = await startChat({ models: [{ ...(await startLlama(context)), maxTokens: 1000 }] });
  const leaving = new AbortController();
  const { error } = await say('Gone', {}, { signal: leaving.signal, progress: () => leaving.abort() });
  expect(error.code).toBe('CANCELLED');
  await say('Here', { maxTokens: 9 });
  expect((await call('chat.history')).data.messages).toMatchObject([{ content: 'Here' }, { role: 'assistant' }]);
});

test("the exports say what to set, and use their gateway's store", async (context) => {
  onTestFinished(() => vi.unstubAllEnvs());
  const { baseUrl, apiKey } = await startLlama(context);
  const { say, call, file } = await startChat(undefined, [aiChatTool, contextStatsTool]);
  vi.stubEnv('OPENAI_MODEL', undefined);
  expect((await say('Hello')).error.message).toContain('OPENAI_MODEL');
  vi.stubEnv('OPENAI_MODEL', 'tiny').stubEnv('OPENAI_API_KEY', apiKey).stubEnv('OPENAI_BASE_URL', 'localhost');
  expect((await say('Hello')).error.message).toContain('OPENAI_BASE_URL');
  vi.stubEnv('OPENAI_BASE_URL', baseUrl);
  await say('Hello', { maxTokens: 9 });
  expect((await call('chat.context_stats')).data).toMatchObject({ totalMessages: 2, hasSummary: false });
  expect(existsSync(file)).toBe(true);
});

test('turns sent at once run in order, each after the last, also from two processes', async (context) => {
  const chat = { models: [await startLlama(context)] };
  const numbers = [...'01234567'];
  const { say, call } = await startChat(chat);
  await Promise.all(numbers.map((number) => say(number)));
  const { messages } = (await call('chat.history')).data;
  expect(messages.filter(({ role }) => role === 'user').map(({ content }) => content)).toEqual(numbers);

  const cwd = makeProject({ 'toolyard.yaml': JSON.stringify({ chat }) });
  const servers = [await serveChat(cwd), await serveChat(cwd)];
  const results = await Promise.all(numbers.map((message) => servers[message % 2].call('ai.chat', { message })));
  // Two turns that ran side by side would have sent the same history.
  expect(new Set(results.map(({ data }) => data.tokensUsed)).size).toBe(8);
  expect((await servers[0].call('chat.context_stats')).data.totalMessages).toBe(16);
});

test('200 turns stay in budget, and no answered one is lost to kill -9', async (context) => {
  // The server refuses anything over the budget, so this holds for the summaries' requests too.
  const contextTokens = 1024;
  const chat = { contextTokens, models: [await startLlama(context, contextTokens)] };
  const cwd = makeProject({ 'toolyard.yaml': JSON.stringify({ chat }) });
  let server = await serveChat(cwd);
  const answered = [];
  for (let turn = 0; turn < 200; turn++) {
    const message = `Turn ${turn}: ${'sông 河 '.repeat(turn % 20)}`;
    const { data, error } = await server.call('ai.chat', { message });
    expect(error).toBeUndefined();
    answered.push(message, data.response);
    if (turn % 70 !== 69) continue;
    server.child.kill('SIGKILL');
    await server.exited;
    server = await serveChat(cwd);
  }
  const { messages } = (await server.call('chat.history', { limit: 1000 })).data;
  expect(messages.map(({ content }) => content)).toEqual(answered);
  const stats = (await server.call('chat.context_stats')).data;
  expect(stats).toMatchObject({ totalMessages: 400, hasSummary: true, contextLimit: contextTokens });
  expect(stats.summarizedMessages).toBeGreaterThan(380);
});

test('a process killed in the middle of a turn leaves no half, and the conversation goes on', async (context) => {
  const hanging = { ...(await faultyModel('hanging', () => server.child.kill('SIGKILL'))), timeout: '30s' };
  const cwd = makeProject({
    'toolyard.yaml': JSON.stringify({ chat: { models: [await startLlama(context), hanging] } }),
  });
  const server = await serveChat(cwd);
  await server.call('ai.chat', { message: 'Before' });
  await expect(server.call('ai.chat', { message: 'During', model: 'hanging' })).rejects.toThrow();
  // Its ticket would expire by itself, in ten seconds at most.
  const store = new Database(join(cwd, '.toolyard/state.db'));
  expect(store.prepare('UPDATE conversation_tickets SET expires_at = expires_at - 10000').run().changes).toBe(1);
  store.close();
  const { call } = await serveChat(cwd);
  await call('ai.chat', { message: 'After' });
  expect((await call('chat.history')).data.messages).toMatchObject([
    { content: 'Before' },
    {},
    { content: 'After' },
    {},
  ]);
});

test('a key that a server echoes shows in no progress, result, history or error', async () => {
  const apiKey = 'sk-echoed-by-the-server';
  const echo = (response) => {
    const choices = [
      ...[...`Key ${apiKey} ok`].map((content) => ({ delta: { content } })),
      { delta: {}, finish_reason: 'stop' },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join(''));
  };
  const refuse = (response) => response.writeHead(401).end(JSON.stringify({ error: { message: `Bad key ${apiKey}` } }));
  const models = [await faultyModel('echo', echo), await faultyModel('refuse', refuse)];
  const { say, call } = await startChat({ models: models.map((model) => ({ ...model, apiKey })) });
  let streamed = '';
  const { data } = await say('Hello', {}, { progress: (_step, _total, text = '') => (streamed += text) });
  const { messages } = (await call('chat.history')).data;
  expect([streamed, data.response, messages[1].content]).toEqual(Array(3).fill('Key [redacted] ok'));
  expect((await say('Hello', { model: 'refuse' })).error.message).toBe('refuse answered 401: Bad key [redacted]');
});
