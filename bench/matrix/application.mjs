// A program that embeds Toolyard. With an IPC channel, it times the cells that its parent sends. Without one, it serves
// an Express router on PORT.
import { readFileSync } from 'node:fs';
import { createGateway, createToolRoutes } from '../../dist/index.js';
import { modernRequest } from '../lib/mcp.mjs';
import { dataOfEnvelope, dataOfResult, mcpMessage, readMcp, timeCell } from './cell.mjs';

const { port: _, ...settings } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
// `gateway.fetch` has no peer address to check, so it needs an explicit `auth`.
const gateway = await createGateway({ auth: 'none', ...settings });
const { registry } = gateway;
process.on('SIGTERM', () => gateway.close().then(() => process.exit()));

/** A client for each interface. `headers` and `principal` are set only for a feature that needs a signed-in caller. */
const clients = {
  'in-process'({ principal }) {
    const listTools = () => ({ success: true, data: { tools: registry.list() } });
    const call = principal
      ? (tool, input) => gateway.call(principal, tool, input)
      : (tool, input) => registry.execute(tool, input);
    return { prepare: ({ list, tool, input }) => (list ? listTools : () => call(tool, input)), read: dataOfEnvelope };
  },
  async transport({ principal }) {
    const { Client } = await import('@modelcontextprotocol/client');
    const client = new Client({ name: 'bench', version: '1.0.0' });
    await client.connect(gateway.transport({ principal, discovery: settings.discovery }));
    function prepare(request) {
      const [method, params] = mcpMessage(request);
      // `listTools` could answer from the client's cache.
      return () => client.request({ method, params });
    }
    return { prepare, read: dataOfResult, close: () => client.close() };
  },
  fetch({ headers: credentials }) {
    function prepare(request) {
      const { url, headers, body } = modernRequest({ url: 'http://localhost' }, ...mcpMessage(request));
      const options = {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...credentials, ...headers },
        body: Buffer.from(body.replace('@ID@', '1')),
      };
      return async () => Buffer.from(await (await gateway.fetch(new Request(url, options))).arrayBuffer());
    }
    return { prepare, read: readMcp };
  },
};

async function time(feature, { column, amount, isCold }) {
  const { headers } = feature;
  const client = await clients[column]({ headers, principal: headers && (await gateway.authenticate(headers)) });
  return timeCell(client, feature, amount, isCold).finally(client.close);
}

if (process.send) {
  const { features } = await import('./features.mjs');
  process.on('message', (cell) =>
    time(features[cell.feature], cell).then(
      (milliseconds) => process.send({ milliseconds }),
      ({ message }) => process.send({ error: message }),
    ),
  );
} else {
  const { default: express } = await import('express');
  const app = express();
  // The router leaves sign-in to the application.
  if (settings.auth) {
    app.use(async (request, _response, next) => {
      request.user = await gateway.authenticate(request.headers);
      next();
    });
  }
  app
    .use(express.json({ limit: '16mb' }))
    .use('/v1', createToolRoutes(express.Router()))
    .listen(Number(process.env.PORT), '127.0.0.1');
}
