import { OWN_SOURCE } from '../core/catalogue/catalogue.js';
import type { Inventory } from '../core/catalogue/inventory.js';
import type { Definition } from '../core/definitions.js';
import type { OpenSource, SourceHost } from '../core/ports/source.js';
import type { Store } from '../platform/store/store.js';
import { openChat } from '../sources/chat/source.js';
import { connectorsAmong } from '../sources/connector/tools.js';
import { ConnectorHub } from './connectors.js';
import type { SourcePlan } from './open-sources.js';
import type { Settings } from './settings.js';

const MODULES = 'modules';

/** Each kind of source has one line here, and is loaded only if the settings use it. */
export function planSources(
  settings: Settings,
  inventory: Inventory,
  hostFor: (name: string) => SourceHost,
  store: Store,
): SourcePlan[] {
  const plan = <S>(kind: string, entries: Record<string, S>, load: () => Promise<OpenSource<S>>): SourcePlan[] =>
    Object.entries(entries).map(([name, settings]) => ({
      name,
      kind,
      settings,
      open: async () => (await load())(name, settings, hostFor(name)),
    }));

  const plans = [
    ...plan('tools', settings.tools.length > 0 ? { [MODULES]: settings.tools } : {}, () => loadModules(inventory)),
    ...plan('openapi', settings.openapi, async () => (await import('../sources/openapi/source.js')).openOpenApi),
    ...plan('mcpServers', settings.mcpServers, async () => {
      const { openMcpServer } = await import('../sources/mcp/source.js');
      return (name, entry, host) => openMcpServer(name, entry, { ...host, store: () => store });
    }),
    ...plan('databases', settings.databases, async () => (await import('../sources/sql/source.js')).openDatabase),
    ...plan('chat', settings.chat ? { chat: settings.chat } : {}, async () => openChat(() => store)),
    ...plan('jvm', settings.jvm, async () => (await import('../sources/jvm/source.js')).openJvm),
  ];
  const names = [OWN_SOURCE, ...plans.map(({ name }) => name)];
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two sources are named "${repeated}". Rename one.`);
  return plans;
}

async function loadModules(inventory: Inventory): Promise<OpenSource<string[]>> {
  const [{ openModules }, runningPackage] = await Promise.all([
    import('../sources/modules/source.js'),
    import('../index.js'),
  ]);
  const expand = (exports: unknown[]): Definition[] =>
    connectorsAmong(exports).flatMap((connector) => ConnectorHub.of(inventory).toolsOf(connector));
  return (_name, patterns, host) => openModules(patterns, { ...host, inventory, runningPackage, expand });
}
