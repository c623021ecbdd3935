import { z } from 'zod';
import type { Principal } from '../../core/access/principal.js';
import type { Entry, Offer } from '../../core/catalogue/entry.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { didYouMean } from '../../core/names.js';
import { OwnAccount } from '../../platform/accounts/own-account.js';
import { type CallerCredentials, defineSource, type Host, type Part } from '../../platform/plugin.js';
import { PersonalCredentials } from '../../platform/secrets/personal.js';
import { openVault, type Vault } from '../../platform/secrets/vault.js';
import { BaseConnector } from './base-connector.js';
import type { Connection, ConnectorHost } from './connection.js';
import { type ConnectorSettings, connectorSettings } from './settings.js';
import { connectorsAmong, toolsOf } from './tools.js';

type Settings = Record<string, ConnectorSettings>;

/** Connectors are classes in the user's code, so this key only gives them their settings. */
export const connectors = defineSource({
  key: 'connectors',
  name: 'connectors',
  hasNamedEntries: true,
  schema: z.record(z.string(), connectorSettings).default({}).describe("Connectors' settings, by name."),
  allowsCaller: (field) => field === 'headers' || field === 'apiKey',
  open: (settings, host) => new ConfiguredConnectors(settings, host),
});

/** The tools of the connectors among `values`. */
export function connectorEntries(values: unknown[], inventory: Inventory): Entry[] {
  const hub = ConnectorHub.of(inventory);
  return connectorsAmong(values).flatMap((connector) => {
    const tools = toolsOf(connector, hub);
    hub.connectors.set(connector.name, connector);
    return tools.map((definition) => ({ definition, source: connector.name }));
  });
}

const hubs = new WeakMap<Inventory, ConnectorHub>();

/**
 * Links a registry's connectors to their settings. A connector may be registered before a gateway opens, or without a
 * gateway. In that case its secret is read from the Vault that the environment variables name.
 */
class ConnectorHub implements ConnectorHost {
  readonly connectors = new Map<string, BaseConnector>();
  configured: ConfiguredConnectors | undefined;
  #ownVault: Vault | undefined;

  private constructor(private readonly inventory: Inventory) {}

  static of(inventory: Inventory): ConnectorHub {
    const hub = hubs.get(inventory) ?? new ConnectorHub(inventory);
    hubs.set(inventory, hub);
    return hub;
  }

  get redactor(): ConnectorHost['redactor'] {
    return this.inventory.redactor;
  }

  settingsOf(name: string): ConnectorSettings | undefined {
    const problem = this.configured?.host.whyDisabled(name);
    if (problem) throw new ToolError('UNAVAILABLE', `The connector "${name}" is disabled. ${problem}`);
    return this.configured?.settings[name];
  }

  readSecret(path: string): ReturnType<ConnectorHost['readSecret']> {
    return this.configured?.host.readSecret(path) ?? this.#vault().read(path);
  }

  refreshSecrets(): Promise<void> {
    return this.configured?.host.refreshSecrets() ?? this.#vault().refresh();
  }

  credentialsOf(name: string, principal: Principal): CallerCredentials {
    return (
      this.configured?.host.credentialsOf(principal, name, this.accountOf(name)) ??
      new PersonalCredentials(name, principal, () => this.#vault(), this.redactor)
    );
  }

  accountOf(name: string): OwnAccount | undefined {
    return this.configured?.accountOf(name);
  }

  #vault(): Vault {
    this.#ownVault ??= openVault(undefined, { redactor: this.redactor, log: this.inventory.log });
    return this.#ownVault;
  }
}

class ConfiguredConnectors implements Part<Settings> {
  readonly #hub: ConnectorHub;
  readonly #accounts = new Map<string, OwnAccount>();

  constructor(
    public settings: Settings,
    readonly host: Host,
  ) {
    this.#hub = ConnectorHub.of(host.inventory);
  }

  get sources(): Map<string, Offer> {
    return new Map(
      this.#served().map((connector) => {
        const connection = BaseConnector.connectionOf(connector);
        const check = async (): Promise<void> =>
          (await import('../../platform/http-client/probe.js')).probeService(connection);
        return [connector.name, { problem: connection.problem, check }];
      }),
    );
  }

  get accounts(): Map<string, OwnAccount> {
    const accounts = this.#served().map(({ name }) => [name, this.accountOf(name)]);
    return new Map(accounts.filter((pair): pair is [string, OwnAccount] => pair[1] !== undefined));
  }

  accountOf(name: string): OwnAccount | undefined {
    // Look the connector up each time, because reloading its module replaces it.
    const connection = (): Connection => BaseConnector.connectionOf(this.#hub.connectors.get(name) as BaseConnector);
    const kind = this.#hub.connectors.has(name) ? connection().accountKind : undefined;
    if (!kind) return undefined;
    if (this.#accounts.get(name)?.kind !== kind) {
      const account = new OwnAccount(kind, name, this.host, async () => {
        const { baseUrl: url, tls, oauth } = await connection().settings();
        return { name, url, tls, oauth };
      });
      this.#accounts.set(name, account);
    }
    return this.#accounts.get(name);
  }

  start(): void {
    this.#hub.configured = this;
  }

  accepts(): boolean {
    return true;
  }

  reconfigure(settings: Settings): void {
    this.settings = settings;
  }

  /** Reads each connector's secret ahead of its first call, and says what is missing. */
  async warnings(): Promise<string[]> {
    const { connectors } = this.#hub;
    const checks = await Promise.allSettled(
      this.#served().map(async (connector) => BaseConnector.connectionOf(connector).settings()),
    );
    const advice = (name: string): string => didYouMean(name, connectors.keys()) ?? 'Add its module to `tools`.';
    const unknown = Object.keys(this.settings).filter((name) => !connectors.has(name));
    return [
      ...checks.flatMap((check) => (check.status === 'rejected' ? [messageOf(check.reason)] : [])),
      ...unknown.map((name) => `connectors: no connector is named "${name}". ${advice(name)}`),
    ];
  }

  close(): void {
    if (this.#hub.configured === this) this.#hub.configured = undefined;
  }

  #served(): BaseConnector[] {
    const { inventory, whyDisabled } = this.host;
    const isServed = (name: string): boolean => inventory.catalogue.alone(name).tools.size > 0 && !whyDisabled(name);
    return [...this.#hub.connectors.values()].filter(({ name }) => isServed(name));
  }
}
