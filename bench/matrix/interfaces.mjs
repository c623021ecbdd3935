// The columns. `start` launches the process that serves an interface, and `time` measures a cell on it.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Client } from 'undici';
import { bodyOf, HANDSHAKE, legacyRequest, modernRequest } from '../lib/mcp.mjs';
import { CLI, launch, pathTo, startServer } from '../lib/processes.mjs';
import { dataOfEnvelope, mcpMessage, readMcp, timeCell, timeRuns } from './cell.mjs';
import { features } from './features.mjs';

const { BENCH_PROFILE } = process.env;
const NODE_FLAGS = BENCH_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${BENCH_PROFILE}`] : [];

const command = (config, ...args) => [...NODE_FLAGS, CLI, ...args, '--config', config];
const application = (config) => [...NODE_FLAGS, pathTo('matrix/application.mjs'), config];
const serve = (config, env) => startServer(command(config, 'serve'), { env });

/** `connect` returns a function that turns a request into its URL, headers and body. */
function overHttp(connect, read) {
  return async (server, { feature, amount, isCold }) => {
    const credentials = features[feature].headers;
    const [connection, httpRequestOf] = [new Client(server.url), await connect(server, credentials)];
    const prepare = (request) => {
      const { url, headers, body } = httpRequestOf(request);
      const options = {
        path: url.slice(server.url.length),
        method: body ? 'POST' : 'GET',
        headers: { 'content-type': 'application/json', ...credentials, ...headers },
        body: body && Buffer.from(body.replace('@ID@', '1')),
      };
      return async () => Buffer.from(await (await connection.request(options)).body.arrayBuffer());
    };
    return timeCell({ prepare, read }, features[feature], amount, isCold).finally(() => connection.close());
  };
}

const timeRest = overHttp(
  ({ url }) =>
    ({ list, search, tool, input }) => {
      if (list) return { url: `${url}/v1/tools` };
      if (search) return { url: `${url}/v1/tools?q=${encodeURIComponent(search)}` };
      return { url: `${url}/v1/tools/${tool}`, body: JSON.stringify(input) };
    },
  (answer) => dataOfEnvelope(JSON.parse(answer)),
);

async function startStdio(config, env) {
  const server = launch(command(config, 'stdio'), { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(server.child.stdout)[Symbol.asyncIterator]();
  const prepare = (...message) => {
    const bytes = Buffer.from(`${bodyOf(...message).replace('@ID@', '1')}\n`);
    return async () => {
      server.child.stdin.write(bytes);
      let line;
      do line = (await lines.next()).value;
      while (line.startsWith('{"jsonrpc":"2.0","method"'));
      return line;
    };
  };
  await prepare('initialize', HANDSHAKE)();
  server.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return { ...server, client: { prepare: (request) => prepare(...mcpMessage(request)), read: readMcp } };
}

async function timeInProcess({ child, exited }, cell) {
  child.send(cell);
  const died = exited.then(() => [{ error: 'The application exited.' }]);
  const [{ milliseconds, error }] = await Promise.race([once(child, 'message'), died]);
  if (error) throw new Error(error);
  return milliseconds;
}

const inProcess = {
  start: (config, env) => launch(application(config), { env, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] }),
  time: timeInProcess,
  holdsInputs: true,
};

function commandLine(config, env) {
  const prepare = ({ list, search, tool, input }) => {
    const args = list ? ['list'] : search ? ['search', search] : ['call', tool, '-'];
    const json = args[0] === 'call' ? JSON.stringify(input) : undefined;
    return async () => {
      const { child, exited } = launch(command(config, ...args, '--json'), { env, stdio: 'pipe' });
      child.stdin.end(json);
      const [printed, logged] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
      if (child.exitCode !== 0) throw new Error(printed || logged);
      return printed;
    };
  };
  const read = (printed) => {
    const answer = JSON.parse(printed);
    return Array.isArray(answer) ? { tools: answer } : dataOfEnvelope(answer);
  };
  return { client: { prepare, read }, stop() {} };
}

/** Interfaces with the same `start` share a process. With `holdsInputs`, that process is also the client, so its memory is not reported. */
export const interfaces = {
  'mcp-2025': {
    title: 'MCP 2025',
    start: serve,
    time: overHttp(async (server, headers) => {
      const session = await legacyRequest(server, undefined, undefined, undefined, { headers });
      return (request) => ({ ...session, body: bodyOf(...mcpMessage(request)) });
    }, readMcp),
  },
  'mcp-2026': {
    title: 'MCP 2026',
    start: serve,
    time: overHttp((server) => (request) => modernRequest(server, ...mcpMessage(request)), readMcp),
  },
  stdio: {
    title: 'stdio',
    start: startStdio,
    time: ({ client }, { feature, amount, isCold }) => timeCell(client, features[feature], amount, isCold),
  },
  rest: { title: 'REST', start: serve, time: timeRest },
  express: { title: 'Express', start: (config, env) => startServer(application(config), { env }), time: timeRest },
  fetch: { title: '`fetch`', ...inProcess },
  transport: { title: '`transport`', ...inProcess },
  'in-process': { title: 'in process', ...inProcess },
  cli: {
    title: 'command',
    start: commandLine,
    time: ({ client }, { feature, amount }) => timeRuns(client, features[feature], amount),
  },
};
