// One gateway with every kind of source behind it, in a temporary folder.
import { execFileSync } from 'node:child_process';
import { cpSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startPostgres } from '../lib/postgres.mjs';
import { CLI, freePort, LOAD_CORE, pathTo, startServer, temporaryFolder } from '../lib/processes.mjs';

export const CALLERS = ['first', 'second', 'third', 'fourth'];
/** An extra caller, who connects and disconnects accounts while the others work. */
export const VISITOR = 'visitor';
export const keyOf = (caller) => `the-key-of-the-${caller}-caller`;

const HEAP_MEGABYTES = 384;
/** The kernel's limit on the gateway's writable memory. */
const CAP_MEGABYTES = 1024;
const OWN_TOKEN = { authorization: 'Bearer ${caller.token}' };
const UPSTREAM = pathTo('soak/upstream.mjs');

export const startUpstream = (name, port) => startServer([UPSTREAM, name], { port, core: LOAD_CORE });

export async function startStage({ heapMegabytes = HEAP_MEGABYTES, capMegabytes = CAP_MEGABYTES, adjust } = {}) {
  const folder = temporaryFolder();
  const runsFile = join(temporaryFolder(), 'runs.txt');
  cpSync(pathTo('soak/project'), folder, { recursive: true });
  const write = (name, text) => {
    writeFileSync(join(folder, '.draft'), text);
    renameSync(join(folder, '.draft'), join(folder, name));
  };

  const database = await startPostgres('SELECT 1');
  const upstreams = { service: await startUpstream('service'), remote: await startUpstream('remote') };
  const port = await freePort();
  const service = { apiKey: 'the-key-of-the-service' };
  const api = { spec: 'openapi.yaml', baseUrl: upstreams.service.url };
  const settings = {
    port,
    tools: ['tools.mjs'],
    connectors: { connector: { ...service, apiUrl: upstreams.service.url } },
    openapi: { openapi: { ...api, ...service }, ownService: { ...api, headers: { ...OWN_TOKEN } } },
    mcpServers: {
      child: { command: process.execPath, args: [UPSTREAM, 'child'] },
      remote: { url: upstreams.remote.url },
      ownRemote: { url: upstreams.remote.url, headers: { ...OWN_TOKEN } },
    },
    databases: { db: { url: database } },
    overrides: { local__cached: { cache: '2s' }, local__risky: { approve: 'member' } },
    scripts: {},
    results: { maxBytes: 128 * 2 ** 20 },
    audit: { arguments: true },
    auth: {
      keys: Object.fromEntries([...CALLERS, VISITOR].map((caller) => [caller, { key: keyOf(caller), role: 'member' }])),
      roles: { member: { allow: ['*'], rateLimit: 1_000_000 } },
    },
  };
  adjust?.(settings);
  const writeSettings = () => write('toolyard.json', JSON.stringify(settings));
  const writeEdition = (edition) => write('edition.mjs', `export const edition = '${edition}';`);
  writeSettings();
  writeEdition('first');

  const node = [`--max-old-space-size=${heapMegabytes}`, '--expose-gc', '--import', pathTo('soak/probe.mjs')];
  const gateway = await startServer([...node, CLI, 'serve', '--watch', '--config', join(folder, 'toolyard.json')], {
    port,
    env: { RUNS_FILE: runsFile },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  execFileSync('prlimit', [`--pid=${gateway.child.pid}`, `--data=${capMegabytes * 2 ** 20}`]);
  return { gateway, upstreams, settings, runsFile, writeSettings, writeEdition };
}
