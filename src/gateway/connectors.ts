import type { Principal } from '../core/access/principal.js';
import type { Inventory } from '../core/catalogue/inventory.js';
import type { UnifiedToolDefinition } from '../core/definitions.js';
import { messageOf, ToolError } from '../core/errors.js';
import { didYouMean } from '../core/names.js';
import { PersonalCredentials } from '../platform/secrets/personal.js';
import { openVault, type Vault } from '../platform/secrets/vault.js';
import { BaseConnector } from '../sources/connector/base-connector.js';
import type { ConnectorHost } from '../sources/connector/connection.js';
import { toolsOf } from '../sources/connector/tools.js';
import type { Runtime } from './runtime.js';

type Configured = Pick<Runtime, 'storage' | 'settings' | 'disabled' | 'vault' | 'refreshSecrets'>;

const hubs = new WeakMap<Inventory, ConnectorHub>();

/**
 * Joins a registry's connectors to their settings. A connector may be registered before a gateway opens
 * on that registry, or with none: Vault's environment variables then say where its secret is.
 */
export class ConnectorHub implements ConnectorHost {
  runtime: Configured | undefined;
  #ownVault: Vault | undefined;
  readonly #connectors = new Map<string, BaseConnector>();

  private constructor(private readonly inventory: Inventory) {}

  static of(inventory: Inventory): ConnectorHub {
    const hub = hubs.get(inventory) ?? new ConnectorHub(inventory);
    hubs.set(inventory, hub);
    return hub;
  }

  get redactor(): ConnectorHost['redactor'] {
    return this.inventory.redactor;
  }

  leave(runtime: Configured): void {
    if (this.runtime === runtime) this.runtime = undefined;
  }

  toolsOf(connector: BaseConnector): UnifiedToolDefinition[] {
    const tools = toolsOf(connector, this);
    this.#connectors.set(connector.name, connector);
    return tools;
  }

  settingsOf(name: string): ReturnType<ConnectorHost['settingsOf']> {
    const problem = this.runtime?.disabled.get(name);
    if (problem) throw new ToolError('UNAVAILABLE', `The connector "${name}" is disabled. ${problem}`);
    return this.runtime?.settings.connectors[name];
  }

  readSecret(path: string): ReturnType<ConnectorHost['readSecret']> {
    return this.#vault.read(path);
  }

  refreshSecrets(): Promise<void> {
    return this.runtime?.refreshSecrets() ?? this.#vault.refresh();
  }

  credentialsOf(name: string, principal: Principal): PersonalCredentials {
    return new PersonalCredentials(name, principal, () => this.#vault, this.redactor);
  }

  /** Reads each connector's secret ahead of its first call, and says what is missing. */
  async problems(): Promise<string[]> {
    const checks = await Promise.allSettled(
      this.#served.map(async (connector) => BaseConnector.connectionOf(connector).settings()),
    );
    const unknown = Object.keys(this.runtime?.settings.connectors ?? {}).filter((name) => !this.#connectors.has(name));
    return [
      ...checks.flatMap((check) => (check.status === 'rejected' ? [messageOf(check.reason)] : [])),
      ...unknown.map(
        (name) =>
          `connectors: no connector is named "${name}". ${didYouMean(name, this.#connectors.keys()) ?? 'Add its module to `tools`.'}`,
      ),
    ];
  }

  /** For each connector, by name, a check that its service answers. */
  checks(): [string, () => Promise<void>][] {
    return this.#served.map((connector) => [
      connector.name,
      async () =>
        (await import('../platform/http-client/probe.js')).probeService(BaseConnector.connectionOf(connector)),
    ]);
  }

  get #served(): BaseConnector[] {
    const sources = new Set([...this.inventory.catalogue.tools.values()].map(({ source }) => source));
    return [...this.#connectors.values()].filter(({ name }) => sources.has(name) && !this.runtime?.disabled.has(name));
  }

  get #vault(): Vault {
    if (this.runtime) return this.runtime.vault;
    this.#ownVault ??= openVault(undefined, { redactor: this.redactor, log: this.inventory.log });
    return this.#ownVault;
  }
}
