// The faults and changes that the soak stages. Each function resolves once the gateway has recovered.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectAndDisconnect, OWN_SOURCES, saveNewTokens } from './accounts.mjs';
import { marked, outages, until } from './checks.mjs';
import { restClient } from './clients.mjs';
import { echoOf } from './scenarios.mjs';
import { startUpstream, VISITOR } from './stage.mjs';
import { newMark, Wire } from './wire.mjs';

/** An outage lasts this much longer, because a pool can still hold dead connections after its first success. */
const AFTERMATH_MS = 500;

export function faultsOf({ upstreams, settings, writeSettings, writeEdition }, wires) {
  const [wire] = wires;
  const visitor = new Wire(wire.url, VISITOR);
  const client = restClient(wire);
  async function answers(source) {
    // A source with own accounts has a connection for each caller, and each recovers separately.
    const callers = OWN_SOURCES.includes(source) ? wires : [wire];
    const outcomes = await Promise.all(callers.map((each) => restClient(each).call(...echoOf(source, newMark(each)))));
    return outcomes.every(({ error }) => !error);
  }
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

  /** The soak does not restart these: the gateway restarts its child, and PostgreSQL restarts its backends. */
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
    'HTTP service killed': killServer('service', ['connector', 'openapi', 'ownService']),
    'own tokens replaced': () => Promise.all(wires.map(saveNewTokens)),
    async 'reload of a module'() {
      const edition = String(Date.now());
      writeEdition(edition);
      const isServed = async () => (await wire.json('POST', '/v1/tools/local__edition', {})).data === edition;
      await until('the new module', 30, isServed);
    },
    'stdio server killed': killProcess('child'),
    'reload that replaces sources': () =>
      outage(['child', 'remote', 'ownRemote'], () =>
        reconfigure(() => {
          const edition = String(Date.now());
          settings.mcpServers.child.env = { EDITION: edition };
          settings.mcpServers.remote.headers = { edition };
          settings.openapi.openapi.headers = { edition };
          settings.mcpServers.ownRemote.headers.edition = edition;
          settings.openapi.ownService.headers.edition = edition;
          settings.databases.db.poolSize = settings.databases.db.poolSize === 4 ? 5 : 4;
        }),
      ),
    'HTTP MCP server killed': killServer('remote', ['remote', 'ownRemote']),
    'own account connected and disconnected': () => connectAndDisconnect(visitor),
    'PostgreSQL killed': killProcess('db'),
  };
}
