// Counts the tokens that a model reads in search mode.
import { readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { z } from 'zod';
import { createGateway, defineSource, ToolRegistry } from '../../dist/index.js';
import { realTools } from '../lib/data.mjs';
import { pathTo } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';
import { median } from '../lib/timing.mjs';

const tools = realTools.map(({ source, name, ...tool }) => ({
  ...tool,
  name: `${source}__${name}`,
  handler: () => ({ success: true }),
}));
// Each server is a source of its own, since the list in search mode has a line for each.
const entries = tools.map((definition, index) => ({ definition, source: realTools[index].source }));
const plugins = [defineSource({ key: 'real', schema: z.object({}), open: () => ({ entries }) })];
const gateway = await createGateway({ registry: new ToolRegistry(), plugins, real: { tools: {} }, port: 0 });
const { url } = await gateway.listen();
const ask = async (discovery, method, params) => {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  return (await (await fetch(`${url}/mcp?discovery=${discovery}`, { method: 'POST', body })).json()).result;
};
const listTokens = async (discovery) => countTokens(JSON.stringify((await ask(discovery, 'tools/list')).tools));
const answers = [];
// Each tool is searched for by the start of its own description.
for (const { description } of tools.filter(({ description }) => description.trim())) {
  const { content } = await ask('search', 'tools/call', {
    name: 'tools_search',
    arguments: { query: description.trim().slice(0, 80) },
  });
  answers.push(countTokens(content[0].text));
}

heading(`Search mode, with ${tools.length} real tools`);
row('the whole list', await listTokens('list'), { unit: ' tokens' });
row('the list in search mode', await listTokens('search'), { unit: ' tokens', atMost: 1500 });
row('the median search answer', median(answers), { unit: ' tokens', atMost: 1500 });
await gateway.close();

const spec = pathTo('node_modules/@octokit/openapi/generated/api.github.com.json');
const operations = Object.values(JSON.parse(readFileSync(spec, 'utf8')).paths).flatMap(Object.values);
const registry = new ToolRegistry();
const github = await createGateway({ registry, openapi: { github: { spec } }, port: 0 });
const sizes = [];
// Each operation is searched for by its summary. None is called.
for (const { summary } of operations) {
  const { data } = await registry.execute('tools.search', { query: summary });
  if (data.tools.length === 0) throw new Error(`Nothing was found for "${summary}".`);
  sizes.push(countTokens(JSON.stringify(data)));
}
row("the median answer on GitHub's document", median(sizes), { unit: ' tokens', atMost: 600 });
await github.close();
