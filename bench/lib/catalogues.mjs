// Real catalogues, each with everyday queries. Each line of queries/NAME.txt has a query, a `|`, and the correct tools.
// The queries and their labels were written by a model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGateway, ToolRegistry } from '../../dist/index.js';
import { realTools } from './data.mjs';
import { pathTo } from './processes.mjs';

/** Only the `tune` catalogues may be used to tune the ranking. */
export const SPLITS = {
  tune: ['github', 'gitea'],
  'held out': ['slack', 'stripe', 'spotify', 'asana', 'digitalocean', 'servers'],
};

const GITHUB = pathTo('node_modules/@octokit/openapi/generated/api.github.com.json');
const handler = () => ({ success: true });

function gatewayOf(tools, options) {
  const registry = new ToolRegistry().register(...tools.map((tool) => ({ ...tool, handler })));
  return createGateway({ registry, port: 0, store: 'sqlite::memory:', ...options });
}

function openGateway(name) {
  if (name === 'servers') {
    return gatewayOf(
      realTools.map(({ source, name, ...tool }) => ({ ...tool, name: `${source}__${name}`, metadata: { source } })),
    );
  }
  const spec = name === 'github' ? GITHUB : join(process.env.BENCH_DATA, `openapi/${name}.json`);
  // No operation is called.
  return gatewayOf([], { openapi: { [name]: { spec, baseUrl: 'http://127.0.0.1:9' } } });
}

/** A label is an operation's id, which differs from its tool's name in punctuation. */
const plain = (name) => name.replace(/[^a-z0-9]/gi, '');

export async function openCatalogue(name) {
  const gateway = await openGateway(name);
  const { catalogue } = gateway.registry.inventory;
  const names = new Map(gateway.list({ via: 'local' }).map(({ name }) => [plain(name), name]));
  const toolOf = (label) => {
    const found = names.get(plain(name === 'servers' ? label : name + label));
    if (!found) throw new Error(`queries/${name}.txt names ${label}, which its catalogue lacks.`);
    return found;
  };
  const lines = readFileSync(pathTo(`queries/${name}.txt`), 'utf8').trim();
  const queries = lines.split(/\r?\n/).map((line) => {
    const [query, labels] = line.split(' | ');
    return { query, right: labels.split(' ').map(toolOf) };
  });
  return { name, gateway, catalogue, queries };
}
