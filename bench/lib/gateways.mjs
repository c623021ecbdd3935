// Other gateways. Each is measured only if an environment variable gives the path of its program.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, startServer, temporaryFolder } from './processes.mjs';

const ROUTE_WAIT_MILLISECONDS = 10_000;

/** The configuration goes in a file, because the CPU time leaves out any process whose command names the upstream. */
function configFile(config) {
  const file = join(temporaryFolder(), 'config.json');
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** Written for commit 75b4e6c of agentgateway/agentgateway, whose `binds` always listen on every interface. */
async function startAgentgateway(executable, { command, url }) {
  const port = await freePort();
  const upstream = command ? { stdio: { cmd: command[0], args: command.slice(1) } } : { mcp: { host: url } };
  const backend = { mcp: { targets: [{ name: 'echo', ...upstream }] } };
  const file = configFile({
    config: { adminAddr: 'off', statsAddr: 'off', readinessAddr: 'off' },
    binds: [{ port, listeners: [{ routes: [{ backends: [backend] }] }] }],
  });
  // It logs each request at `info`. The variable overrides the level in its configuration.
  const server = await startServer(['--file', file], { executable, port, env: { RUST_LOG: 'error' } });
  // With a single target, it adds no prefix to tool names.
  return { ...server, path: '/mcp', prefix: '' };
}

/** Written for commit 4f78891 of TBXark/mcp-proxy. */
async function startMcpProxy(executable, { command, url }) {
  const port = await freePort();
  const file = configFile({
    mcpProxy: {
      baseURL: `http://127.0.0.1:${port}`,
      addr: `127.0.0.1:${port}`,
      name: 'bench',
      version: '1.0.0',
      type: 'streamable-http',
      options: { logEnabled: false, panicIfInvalid: true },
    },
    mcpServers: {
      echo: command ? { command: command[0], args: command.slice(1) } : { url, transportType: 'streamable-http' },
    },
  });
  // It always logs at start and exit, and those lines would break up the printed table.
  const server = await startServer(['-config', file], { executable, port, stdio: 'ignore' });
  const path = '/echo/mcp';
  // It listens at once, but adds the route only when it has listed the upstream's tools.
  await untilRouted(server.url + path);
  return { ...server, path, prefix: '' };
}

async function untilRouted(url) {
  const deadline = performance.now() + ROUTE_WAIT_MILLISECONDS;
  while ((await fetch(url, { method: 'POST' })).status === 404) {
    if (performance.now() > deadline) throw new Error(`${url} still answers 404 after ${ROUTE_WAIT_MILLISECONDS} ms.`);
    await sleep(20);
  }
}

/** Each is `{ name, start({ command } | { url }) }`, which gives a server with the `path` and tool `prefix` to call. */
export const GATEWAYS = [
  { name: 'agentgateway', executable: process.env.BENCH_AGENTGATEWAY, start: startAgentgateway },
  { name: 'TBXark/mcp-proxy', executable: process.env.BENCH_MCP_PROXY, start: startMcpProxy },
]
  .filter(({ executable }) => executable)
  .map(({ name, executable, start }) => ({ name, start: (upstream) => start(executable, upstream) }));
