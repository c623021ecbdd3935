// BENCH_ONLY narrows the suite to some of: tune, held, metatool, learning, harm, tokens, speed; and to `words` or `model`.
// BENCH_MISSES=5 prints each query whose right tool is not among the first five.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import MiniSearch from 'minisearch';
import { LOCAL } from '../../dist/core/access/principal.js';
import { Catalogue } from '../../dist/core/catalogue/catalogue.js';
import { Redactor } from '../../dist/core/redaction/redactor.js';
import { search as plugin } from '../../dist/features/search/plugin.js';
import { Searcher } from '../../dist/features/search/ranking/searcher.js';
import { openSqlite } from '../../dist/platform/store/sqlite.js';
import { Store } from '../../dist/platform/store/store.js';
import { openCatalogue, SPLITS } from '../lib/catalogues.mjs';
import { readData, realTools } from '../lib/data.mjs';
import { pathTo } from '../lib/processes.mjs';
import { randomFor } from '../lib/random.mjs';
import { heading, row } from '../lib/report.mjs';
import { median, timed } from '../lib/timing.mjs';

const ANSWER_LENGTH = 15;
const TARGETS = {
  words: { label: 'words alone', answer: 85, five: 75, ndcg: 56, learned: 66 },
  model: { label: 'the local model', answer: 93, five: 85, ndcg: 70, learned: 80 },
};

const only = process.env.BENCH_ONLY?.split(',') ?? [];
const chosen = (names) =>
  names.some((name) => only.includes(name)) ? names.filter((name) => only.includes(name)) : names;
const parts = chosen(['tune', 'held', 'metatool', 'learning', 'harm', 'tokens', 'speed']);
const modes = chosen(Object.keys(TARGETS));

// The embedding model's worker thread loads its library from here.
process.env.NODE_PATH = pathTo('node_modules');

async function withSearcher(mode, catalogue, use) {
  const store = Store.on(() => openSqlite(':memory:'));
  const settings = mode === 'model' ? { embeddings: 'local' } : {};
  const searcher = new Searcher(settings, {
    store: store.withMigrations(plugin.key, plugin.migrations),
    log: console,
    redactor: new Redactor(),
  });
  await searcher.prepare(catalogue);
  await use(searcher);
  await searcher.close();
  await store.close();
}

function catalogueOf(tools) {
  const catalogue = new Catalogue();
  for (const tool of tools) catalogue.add({ definition: { ...tool, handler() {} } }, 'bench');
  return catalogue;
}

function ours(catalogue, searcher = new Searcher(), limit = 5, caller = undefined) {
  return async (query) => (await searcher.search(catalogue, query, () => true, limit, caller)).map(({ name }) => name);
}

function miniSearch(tools) {
  const index = new MiniSearch({ idField: 'name', fields: ['name', 'description'] });
  index.addAll(tools);
  return (query) =>
    index
      .search(query)
      .slice(0, 5)
      .map(({ id }) => id);
}

/** The scores are percentages. Each query has one correct tool. */
async function ndcg(search, queries) {
  let sum = 0;
  for (const { query, tool } of queries) {
    const rank = (await search(query)).indexOf(tool);
    if (rank >= 0) sum += 1 / Math.log2(rank + 2);
  }
  return (100 * sum) / queries.length;
}

async function microseconds(search, queries) {
  const { milliseconds } = await timed(async () => {
    for (const { query } of queries) await search(query);
  });
  return (1000 * milliseconds) / queries.length;
}

/** The rank of each query's first correct tool, counting from 1. */
async function placesIn({ name, catalogue, queries }, mode, past) {
  const places = [];
  await withSearcher(mode, catalogue, async (searcher) => {
    if (past) await teach(searcher, catalogue, past);
    for (const { query, right } of queries) {
      const found = await ours(catalogue, searcher, 100, past && LOCAL)(query);
      const place = found.findIndex((tool) => right.includes(tool)) + 1 || Infinity;
      places.push(place);
      if (place > Number(process.env.BENCH_MISSES))
        console.error(`${name}: "${query}" has ${right[0]} at ${place}, after ${found.slice(0, 3).join(', ')}`);
    }
  });
  return places;
}

const within = (places, last) => (100 * places.filter((place) => place <= last).length) / places.length;

async function measureSplit(split) {
  const opened = [];
  for (const name of SPLITS[split]) opened.push(await openCatalogue(name));
  for (const mode of modes) {
    const { label, answer, five } = TARGETS[mode];
    const each = [];
    for (const one of opened) each.push(await placesIn(one, mode));
    const places = each.flat();
    const title = `${split}, ${places.length} queries, ${label}`;
    row(`${title}: in the answer`, within(places, ANSWER_LENGTH), { unit: '%', atLeast: answer });
    row(`${title}: in the first five`, within(places, 5), { unit: '%', atLeast: five });
    row(`${title}: first`, within(places, 1), { unit: '%' });
    for (const [index, { name }] of opened.entries())
      row(`${name}, ${label}: in the answer`, within(each[index], ANSWER_LENGTH), { unit: '%' });
  }
  for (const { gateway } of opened) await gateway.close();
}

const metaTools = () =>
  Object.entries(JSON.parse(readData('metatool/tools.json'))).map(([name, description]) => ({ name, description }));

/** One caller searches and then calls the right tool, whether or not the answer had it. */
async function teach(searcher, catalogue, past) {
  for (const { query, tool } of past) {
    await ours(catalogue, searcher, ANSWER_LENGTH, LOCAL)(query);
    searcher.record({ kind: 'tool', name: tool, source: 'bench', call: { principal: LOCAL } });
  }
}

/** Learning must not bury the tools that nobody has called yet. Half of the queries train it, and the rest are scored. */
async function measureHarm(split) {
  const [before, after] = [[], []];
  for (const name of SPLITS[split]) {
    const { gateway, catalogue, queries } = await openCatalogue(name);
    for (const half of [0, 1]) {
      const others = { name, catalogue, queries: queries.filter((_, index) => index % 2 === half) };
      const past = queries
        .filter((_, index) => index % 2 !== half)
        .map(({ query, right }) => ({ query, tool: right[0] }));
      before.push(...(await placesIn(others, 'words')));
      after.push(...(await placesIn(others, 'words', past)));
    }
    await gateway.close();
  }
  const beside = { unit: '%', floor: 'before', theirs: within(before, 5) };
  row(`${split}, words alone: in the first five, after learning from other tasks`, within(after, 5), beside);
}

async function measureLearning(queries) {
  const catalogue = catalogueOf(metaTools());
  const counts = new Map();
  const { between } = randomFor('past queries');
  const shuffled = queries.map((one) => ({ ...one, order: between(0, 1e9) })).sort((a, b) => a.order - b.order);
  const past = shuffled.filter(({ tool }) => counts.set(tool, (counts.get(tool) ?? 0) + 1).get(tool) <= 10);
  const asked = new Set(past.map(({ query }) => query));
  const others = queries.filter(({ query }) => !asked.has(query));
  for (const mode of modes) {
    const { label, learned } = TARGETS[mode];
    await withSearcher(mode, catalogue, async (searcher) => {
      const search = ours(catalogue, searcher, 5, LOCAL);
      await teach(searcher, catalogue, past);
      row(
        `MetaTool nDCG@5 on ${others.length} queries after learning from ${past.length}, ${label}`,
        await ndcg(search, others),
        { unit: '%', atLeast: learned },
      );
    });
  }
}

async function measureMetaTool(queries) {
  const tools = metaTools();
  const catalogue = catalogueOf(tools);
  for (const mode of modes) {
    const { label, ndcg: atLeast } = TARGETS[mode];
    await withSearcher(mode, catalogue, async (searcher) => {
      const search = ours(catalogue, searcher);
      const score = await ndcg(search, queries);
      row(`MetaTool nDCG@5, ${label}`, score, { unit: '%', atLeast });
      if (mode === 'model') row('a search with it', await microseconds(search, queries.slice(0, 200)), { unit: ' µs' });
      else row('the same', score, { unit: '%', peer: 'MiniSearch', theirs: await ndcg(miniSearch(tools), queries) });
    });
  }
}

/** Returns a function that sends requests to a gateway in search mode, as a client does. */
async function clientOf(gateway) {
  const { url } = await gateway.listen();
  return async (method, params) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    return (await (await fetch(`${url}/mcp?discovery=search`, { method: 'POST', body })).json()).result;
  };
}

async function measureTokens() {
  const github = await openCatalogue('github');
  const ask = await clientOf(github.gateway);
  const answers = [];
  for (const { query } of github.queries) {
    const { content, isError } = await ask('tools/call', { name: 'tools_search', arguments: { query } });
    if (isError) throw new Error(content[0].text);
    answers.push(countTokens(content[0].text));
  }
  row("the median answer on GitHub's document", median(answers), { unit: ' tokens', atMost: 600 });
  await github.gateway.close();

  const { gateway } = await openCatalogue('servers');
  const { tools } = await (await clientOf(gateway))('tools/list');
  const tokens = countTokens(JSON.stringify(tools));
  row(`the list in search mode, with ${realTools.length} tools`, tokens, { unit: ' tokens', atMost: 1500 });
  await gateway.close();
}

async function measureSpeed(queries) {
  const tools = Array.from({ length: 10_000 }, (_, index) => {
    const { name, description, inputSchema } = realTools[index % realTools.length];
    return { name: `s${index}__${name}`, description, inputSchema };
  });
  const search = ours(catalogueOf(tools));
  const peer = miniSearch(tools);
  const first = await microseconds(search, queries.slice(0, 1));
  const sample = queries.filter((_, index) => index % 25 === 0);
  for (const contender of [search, peer]) await microseconds(contender, queries.slice(0, 30));
  row('a words search among 10,000 tools', await microseconds(search, sample), {
    unit: ' µs',
    peer: 'MiniSearch',
    theirs: await microseconds(peer, sample),
    atMost: 0.5,
  });
  row('the first, which builds the index', first / 1000, { unit: ' ms' });
}

const queries = readData('metatool/queries.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
heading('Search ranking');
if (parts.includes('tune')) await measureSplit('tune');
if (parts.includes('held')) await measureSplit('held out');
if (parts.includes('metatool')) await measureMetaTool(queries);
if (parts.includes('learning')) await measureLearning(queries);
if (parts.includes('harm')) for (const split of Object.keys(SPLITS)) await measureHarm(split);
if (parts.includes('tokens')) await measureTokens();
if (parts.includes('speed')) await measureSpeed(queries);
