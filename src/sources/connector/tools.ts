import type { Call } from '../../core/call.js';
import { OWN_SOURCE } from '../../core/catalogue/entry.js';
import type { UnifiedToolDefinition } from '../../core/definitions.js';
import { BaseConnector } from './base-connector.js';
import type { ConnectorHost } from './connection.js';
import { runAs } from './current-call.js';

export type ConnectorClass = new () => BaseConnector;

/** These caches make it harmless to register a connector twice, or to both register and export it. */
const instances = new WeakMap<object, BaseConnector>();
const definitions = new WeakMap<BaseConnector, UnifiedToolDefinition[]>();

export function instanceOf(connector: BaseConnector | ConnectorClass): BaseConnector {
  const instance = typeof connector === 'function' ? (instances.get(connector) ?? new connector()) : connector;
  if (!(instance instanceof BaseConnector)) throw new Error('A connector must extend `BaseConnector`.');
  if (!instances.has(instance.constructor)) instances.set(instance.constructor, instance);
  return instance;
}

/** Finds the connectors among a module's exports. A class is instantiated unless it already has an instance. */
export function connectorsAmong(values: readonly unknown[]): BaseConnector[] {
  const made = values.filter((value) => value instanceof BaseConnector).map(instanceOf);
  const classes = values.filter(
    (value): value is ConnectorClass => typeof value === 'function' && value.prototype instanceof BaseConnector,
  );
  const isConcrete = (connector: BaseConnector): boolean =>
    connector.name !== undefined && connector.getTools !== undefined;
  return [...new Set([...made, ...classes.map(instanceOf).filter(isConcrete)])];
}

export function toolsOf(connector: BaseConnector, host: ConnectorHost): UnifiedToolDefinition[] {
  const { name } = connector;
  if (!/^[\w-][\w.-]*$/.test(name ?? '')) {
    throw new Error(`${connector.constructor.name} needs a \`name\` of letters, digits, "-", "_" and ".".`);
  }
  if (name === OWN_SOURCE) throw new Error(`A connector can't be named "${name}". Choose another name.`);
  const connection = BaseConnector.connectionOf(connector);
  connection.host = host;

  const tools =
    definitions.get(connector) ??
    connector.getTools().map(
      (tool): UnifiedToolDefinition => ({
        category: name,
        ...tool,
        async handler(args, call: Call) {
          const startedAt = performance.now();
          const loading = connection.prepare(call);
          if (loading instanceof Promise) await loading;
          call.stopwatch.spentOnCredentials(performance.now() - startedAt);
          return runAs(call, () => connector.executeTool(tool.name, args, call));
        },
      }),
    );
  definitions.set(connector, tools);
  return tools;
}
