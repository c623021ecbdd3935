// The rows of the table. `setUp` starts what a feature needs and returns its settings. `request` returns an input of the
// given size, and a check for its answer. `empty` names the interfaces that the feature does not apply to, and says why.
import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchJar, KEYCLOAK } from '../lib/jars.mjs';
import { configuredTools } from '../lib/mcp.mjs';
import { ordersOf, wordsOf } from '../lib/orders.mjs';
import { startPostgres } from '../lib/postgres.mjs';
import { LOAD_CORE, pathTo, startPeer, startServer, temporaryFolder } from '../lib/processes.mjs';
import { randomFor } from '../lib/random.mjs';
import { batchSchema } from '../projects/orders/tools.mjs';
import { catalogueFile, entryOf } from './catalogue.mjs';
import { CALLER_HEADERS, callWithApproval, saveToken, withAccountPage } from './people.mjs';

/** The number of different inputs that each cell cycles through. */
const INPUTS = 10;
const ORDER_TOOLS = pathTo('projects/orders/tools.mjs');
const UPSTREAM = pathTo('peers/echo-upstream.mjs');
const apiKey = 'a-key-for-the-benchmark';

const startService = async (env) => (await startPeer('service', { core: LOAD_CORE, env })).url;
const parsed = (data) => (typeof data === 'string' ? JSON.parse(data) : data);

/** `amounts` are the small and the usual size. */
const ORDERS = { unit: 'orders', amounts: [1, 20], inputs: INPUTS };

/** A feature whose tool receives orders and returns them. */
const roundTrip = (tool, ordersIn = (data) => data) => ({
  ...ORDERS,
  request(count, index) {
    const input = { orders: ordersOf(count, index * count) };
    return { tool, input, check: (data) => deepStrictEqual(ordersIn(parsed(data)), input) };
  },
});

async function shopApi(key, serviceEnv) {
  const content = { 'application/json': { schema: batchSchema } };
  const responses = { 200: { description: 'The orders.', content } };
  const paths = { '/orders': { post: { operationId: 'putOrders', requestBody: { content }, responses } } };
  const spec = join(temporaryFolder(), 'openapi.json');
  writeFileSync(spec, JSON.stringify({ openapi: '3.1.0', info: { title: 'A shop', version: '1' }, paths }));
  return { openapi: { shop: { spec, baseUrl: await startService(serviceEnv), apiKey: key } } };
}

const STORED = {
  unit: 'orders',
  amounts: [200, 500],
  inputs: 1,
  setUp: () => ({ tools: [ORDER_TOOLS], results: {} }),
  empty: { on: ['rest', 'express', 'in-process', 'cli'], why: 'only MCP stores a result; the others give it whole' },
};

/** `readingOf` returns the arguments of `result.read` other than the id, and text that the answer must contain. */
const storedReading = (readingOf) => ({
  ...STORED,
  async request(count, _index, ask) {
    const { storedResult } = await ask({ tool: 'orders_export', input: { count } });
    const [input, expected] = readingOf(ordersOf(count));
    const check = (text) => ok(text.includes(expected), text);
    return { tool: 'result_read', input: { id: storedResult.id, ...input }, check };
  },
});

const CATALOGUE = { unit: 'tools', amounts: [10, 200], env: (count) => ({ CATALOGUE: catalogueFile(count) }) };
const catalogueTools = [pathTo('matrix/catalogue-tools.mjs')];

let classNames;
function someClassNames() {
  const listing = execFileSync('jar', ['--list', '--file', fetchJar(KEYCLOAK)], { encoding: 'utf8' });
  const names = listing.match(/^[\w/]+(?=\.class$)/gm).map((path) => path.replaceAll('/', '.'));
  const { between } = randomFor('classes');
  return Array.from({ length: 100 }, () => names.splice(between(0, names.length - 1), 1)[0]);
}

export const features = {
  zod: { title: 'a Zod tool', ...roundTrip('orders_zod'), setUp: () => ({ tools: [ORDER_TOOLS] }) },
  schema: { title: 'JSON Schema, in and out', ...roundTrip('orders_schema'), setUp: () => ({ tools: [ORDER_TOOLS] }) },
  cache: {
    title: 'a cached call',
    ...roundTrip('orders_zod'),
    setUp: () => ({ tools: [ORDER_TOOLS], overrides: { orders_zod: { cache: '1h' } } }),
    empty: { on: ['cli'], why: 'each run starts with an empty cache' },
  },
  connector: {
    title: 'a connector',
    ...roundTrip('shop_put_orders'),
    setUp: async () => ({
      tools: [pathTo('projects/orders/connector.mjs')],
      connectors: { shop: { apiUrl: await startService(), apiKey } },
    }),
  },
  openapi: {
    title: 'an OpenAPI operation',
    ...roundTrip('shop__putOrders', ({ body }) => body),
    setUp: () => shopApi(apiKey),
  },
  'own-account': {
    title: "the same, with the caller's own token",
    ...roundTrip('shop__putOrders', ({ body }) => body),
    headers: CALLER_HEADERS,
    async setUp() {
      const token = 'the-personal-token-of-the-caller';
      const settings = await withAccountPage(await shopApi('${caller.token}', { REQUIRED_TOKEN: token }));
      await saveToken('shop', token);
      return settings;
    },
    empty: { on: ['stdio', 'express', 'cli'], why: 'their callers cannot sign in to /account' },
  },
  'relay-stdio': {
    title: 'relay to a stdio server',
    ...roundTrip('far__mirror'),
    setUp: () => ({ mcpServers: { far: { command: 'taskset', args: ['-c', LOAD_CORE, process.execPath, UPSTREAM] } } }),
  },
  'relay-http': {
    title: 'relay to an HTTP server',
    ...roundTrip('far__mirror'),
    async setUp() {
      const { url } = await startServer([UPSTREAM, 'http'], { core: LOAD_CORE });
      return { mcpServers: { far: { url: `${url}/mcp` } } };
    },
  },
  sql: {
    title: 'a PostgreSQL query',
    ...ORDERS,
    async setUp() {
      const url = await startPostgres(`
        CREATE TABLE orders (id int PRIMARY KEY, reference text, status text, placed text, gift boolean, note text,
          tags text[], customer jsonb, lines jsonb);
        INSERT INTO orders SELECT * FROM json_populate_recordset(NULL::orders, $$${JSON.stringify(ordersOf(5000))}$$);
        ANALYZE orders`);
      return { databases: { db: { url } } };
    },
    request(count, index) {
      const [first, query] = [index * count, 'SELECT * FROM orders WHERE id >= $1 ORDER BY id LIMIT $2'];
      const expected = ordersOf(count, first);
      const check = ({ rows }) => deepStrictEqual(rows, expected);
      return { tool: 'db_query', input: { query, params: [first, count] }, check };
    },
  },
  jvm: {
    title: 'a JVM class lookup',
    unit: 'classes',
    amounts: [1, 10],
    inputs: INPUTS,
    setUp: () => ({ jvm: { app: { classpath: fetchJar(KEYCLOAK) } } }),
    request(count, index) {
      classNames ??= someClassNames();
      const first = (index * count) % classNames.length;
      const names = classNames.slice(first, first + count);
      const check = (schemas) => deepStrictEqual(Object.keys(schemas), names);
      return { tool: 'get_app_class_schema', input: { classNames: names }, check };
    },
  },
  chat: {
    title: 'a chat turn',
    unit: 'words',
    amounts: [8, 50],
    inputs: INPUTS,
    setUp: async () => ({ chat: { models: [{ baseUrl: `${await startService()}/v1`, apiKey, model: 'parrot' }] } }),
    request(count, index) {
      const message = wordsOf(randomFor(`message ${index}`), count);
      return { tool: 'ai_chat', input: { message }, check: ({ response }) => strictEqual(response, message) };
    },
  },
  script: {
    title: 'a script with one call',
    ...ORDERS,
    setUp: () => ({ tools: [ORDER_TOOLS], scripts: {} }),
    request(count, index) {
      const { tool, input, check } = roundTrip('orders_zod').request(count, index);
      return { tool: 'tools_run', input: { code: `return await tools.${tool}(${JSON.stringify(input)});` }, check };
    },
  },
  approval: {
    title: 'a call, its approval and its result',
    ...ORDERS,
    headers: CALLER_HEADERS,
    setUp: () => withAccountPage({ tools: [ORDER_TOOLS], overrides: { orders_zod: { approve: 'admin' } } }),
    request(count, index) {
      const request = roundTrip('orders_zod').request(count, index);
      function check({ status, decidedBy, result }) {
        deepStrictEqual([status, decidedBy, result?.error], ['completed', 'approver', undefined]);
        request.check(result.data);
      }
      return { steps: (ask) => callWithApproval(ask, request), check };
    },
  },
  store: {
    title: 'storing a large result',
    ...STORED,
    request(count) {
      const bytes = Buffer.byteLength(JSON.stringify({ orders: ordersOf(count) }));
      return { tool: 'orders_export', input: { count }, check: (data) => strictEqual(data.storedResult.bytes, bytes) };
    },
  },
  'read-page': {
    title: '`result.read`, a page',
    ...storedReading((orders) => {
      const last = JSON.stringify(orders.at(-1));
      return [{ offset: Buffer.from(JSON.stringify({ orders })).indexOf(last) }, last];
    }),
  },
  'read-find': {
    title: '`result.read`, `find`',
    ...storedReading((orders) => [{ find: orders.at(-1).reference }, orders.at(-1).placed]),
  },
  'read-jq': {
    title: '`result.read`, `jq`',
    ...storedReading((orders) => [
      { jq: '"\\([.orders[].lines[].quantity] | add) items"' },
      `${orders.flatMap(({ lines }) => lines).reduce((sum, { quantity }) => sum + quantity, 0)} items`,
    ]),
  },
  search: {
    title: 'search',
    ...CATALOGUE,
    inputs: INPUTS,
    setUp: () => ({ tools: catalogueTools, discovery: 'search' }),
    request(count, index) {
      const { tool, purpose } = entryOf(Math.floor((index * count) / INPUTS));
      const isWanted = ({ name }) => name === tool.name;
      const check = ({ tools }) => ok(tools.slice(0, 5).some(isWanted), `"${purpose}" did not find ${tool.name}.`);
      return { tool: 'tools_search', input: { query: purpose }, search: purpose, check };
    },
  },
  list: {
    title: 'listing the tools',
    ...CATALOGUE,
    inputs: 1,
    setUp: () => ({ tools: catalogueTools }),
    request(count) {
      const expected = Array.from({ length: count }, (_, index) => entryOf(index).tool.name).sort();
      const namesOf = (tools) => configuredTools(tools).map(({ name }) => name);
      return { list: true, check: ({ tools }) => deepStrictEqual(namesOf(tools).sort(), expected) };
    },
  },
};
