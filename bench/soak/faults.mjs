// What befalls the gateway. Each fault ends when the gateway is seen to have got over it.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { marked, outages, until } from './checks.mjs';
import { restClient } from './clients.mjs';
import { echoOf } from './scenarios.mjs';
import { startUpstream } from './stage.mjs';
import { newMark } from './wire.mjs';

/** A pool can still hold a dead connection when a live one has answered. */
const AFTERMATH_MS = 500;

export function faultsOf({ upstreams, settings, writeSettings, writeEdition }, wire) {
  const client = restClient(wire);
  const answers = async (source) => !(await client.call(...echoOf(source, newMark(wire)))).error;
  const pidOf = async (source) => Number(/pid\W+(\d+)/.exec(await marked(client, ...echoOf(source, newMark(wire))))[1]);

  async function outage(sources, cause) {
    const staged = { sources, to: Infinity };
    outages.push(staged);
    try {
      await cause();
      for (const source of sources) await until(`${source} to come back`, 30, () => answers(source));
      await sleep(AFTERMATH_MS);
    } finally {
      staged.to = performance.now();
    }
  }

  const killServer = (name, sources) => () =>
    outage(sources, async () => {
      const { child, url } = upstreams[name];
      child.kill('SIGKILL');
      await once(child, 'exit');
      await sleep(1000);
      upstreams[name] = await startUpstream(name, Number(new URL(url).port));
    });

  /** Another starts it again: the gateway its child, and PostgreSQL all its backends. */
  const killProcess = (source) => () =>
    outage([source], async () => {
      process.kill(await pidOf(source), 'SIGKILL');
      await sleep(1000);
    });

  async function reconfigure(edit) {
    const description = `Written at ${Date.now()}.`;
    edit?.();
    settings.overrides.local__edition = { description };
    writeSettings();
    const isServed = async () => (await wire.json('GET', '/v1/tools/local__edition')).data.description === description;
    await until('the new configuration', 30, isServed);
  }

  return {
    'reload of the configuration': reconfigure,
    'HTTP service killed': killServer('service', ['connector', 'openapi']),
    async 'reload of a module'() {
      const edition = String(Date.now());
      writeEdition(edition);
      const isServed = async () => (await wire.json('POST', '/v1/tools/local__edition', {})).data === edition;
      await until('the new module', 30, isServed);
    },
    'stdio server killed': killProcess('child'),
    'reload that replaces sources': () =>
      outage(['child', 'remote'], () =>
        reconfigure(() => {
          const edition = String(Date.now());
          settings.mcpServers.child.env = { EDITION: edition };
          settings.mcpServers.remote.headers = { edition };
          settings.openapi.openapi.headers = { edition };
          settings.databases.db.poolSize = settings.databases.db.poolSize === 4 ? 5 : 4;
        }),
      ),
    'HTTP MCP server killed': killServer('remote', ['remote']),
    'PostgreSQL killed': killProcess('db'),
  };
}
