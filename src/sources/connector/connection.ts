import type { Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { Awaitable } from '../../core/definitions.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { credentialsIn } from '../../core/redaction/credentials.js';
import { Redactor } from '../../core/redaction/redactor.js';
import type { Account } from '../../platform/accounts/account.js';
import type { OwnAccount } from '../../platform/accounts/own-account.js';
import { accountKindOf, isPersonal } from '../../platform/config/placeholders.js';
import { registerSecrets } from '../../platform/http-client/credentials.js';
import type { ServiceSettings } from '../../platform/http-client/settings.js';
import type { Service } from '../../platform/http-client/types.js';
import type { CallerCredentials } from '../../platform/plugin.js';
import { currentCall } from './current-call.js';
import { mergeConfig, toServiceSettings } from './resolve-settings.js';
import type { ConnectorConfig, ConnectorSettings } from './settings.js';

/** Where connectors get their settings. */
export interface ConnectorHost {
  readonly redactor: Redactor;
  /** The entry in the configuration. Throws if a secret that it refers to is missing. */
  settingsOf(name: string): ConnectorSettings | undefined;
  readSecret(path: string): Awaitable<Readonly<JsonObject>>;
  refreshSecrets(): Promise<void>;
  credentialsOf(name: string, principal: Principal): CallerCredentials;
  accountOf?(name: string): OwnAccount | undefined;
}

interface Resolved {
  readonly configured?: ConnectorSettings;
  readonly secret?: Readonly<JsonObject>;
  readonly config: ConnectorConfig;
  readonly isPersonal: boolean;
  readonly service: ServiceSettings | ToolError;
}

/** For a connector that is called directly, without being registered. */
function unregistered(): ConnectorHost {
  return {
    redactor: new Redactor(),
    settingsOf: () => undefined,
    readSecret: () => Promise.reject(new Error('Register the connector, or pass `apiUrl` to its constructor.')),
    refreshSecrets: async () => {},
    credentialsOf: () => ({ fill: async (settings) => settings, refresh: async () => {} }),
  };
}

/** A connector's settings and credentials. It follows the configuration and the secret as they change. */
export class Connection implements Service {
  host: ConnectorHost = unregistered();
  /** Why the secret couldn't be read, if it couldn't. */
  secretProblem: string | undefined;
  #resolved: Resolved | undefined;
  readonly #configOf = new WeakMap<Call, ConnectorConfig>();

  constructor(
    private readonly connector: { readonly name: string; readonly defaults?: ConnectorConfig },
    private readonly given: ConnectorConfig | undefined,
  ) {}

  get name(): string {
    return this.connector.name;
  }

  /** The last known problem with the connector's settings, if any. */
  get problem(): string | undefined {
    const service = this.#resolved?.service;
    return service instanceof ToolError ? service.message : undefined;
  }

  get accountKind(): Account['kind'] | undefined {
    const configured = this.host.settingsOf(this.name);
    const oauth = configured?.oauth ?? this.given?.oauth ?? this.connector.defaults?.oauth;
    return accountKindOf({ ...configured, oauth });
  }

  get redactor(): Redactor {
    return this.host.redactor;
  }

  get config(): ConnectorConfig {
    const { config, service } = this.#resolved ?? this.#resolve(undefined, undefined);
    // If the secret is missing, fail instead of letting the connector run with empty settings.
    if (this.secretProblem && service instanceof ToolError && !this.#resolved?.configured && !this.given) throw service;
    const call = this.#resolved?.isPersonal ? currentCall() : undefined;
    return (call && this.#configOf.get(call)) ?? config;
  }

  /** Gets `config` ready for a call. */
  prepare(call: Call): Awaitable<unknown> {
    const loaded = this.load();
    return loaded instanceof Promise || loaded.isPersonal ? this.#personalize(loaded, call) : undefined;
  }

  forCaller(principal: Principal): Service {
    const { name, redactor } = this;
    let account = this.host.accountOf?.(name);
    let credentials = this.host.credentialsOf(name, principal);
    const settings = async (): Promise<ServiceSettings> => {
      // A configuration reload may add or remove the account while the connector stays alive.
      if (account !== this.host.accountOf?.(name)) {
        account = this.host.accountOf?.(name);
        credentials = this.host.credentialsOf(name, principal);
      }
      return credentials.fill(await this.settings());
    };
    return {
      name,
      redactor,
      settings,
      refresh: async () => void (await Promise.all([credentials.refresh(), this.refresh()])),
    };
  }

  whenConnected<T>(call: Call, request: () => Promise<T>): Promise<T> {
    return this.host.accountOf?.(this.name)?.whenConnected(call, request) ?? request();
  }

  /** A missing secret is only recorded here, because a connector that sends no requests needs no settings. */
  load(): Awaitable<Resolved> {
    const configured = this.host.settingsOf(this.name);
    const hasKey = (configured?.apiKey ?? this.given?.apiKey) || configured?.oauth;
    const isComplete = (configured?.apiUrl ?? this.given?.apiUrl) && hasKey;
    const secret = isComplete ? undefined : this.host.readSecret(`secret/mcp-servers/${this.name}`);
    if (!(secret instanceof Promise)) return this.#resolve(configured, secret);
    return secret.then(
      (values) => this.#resolve(configured, values),
      (failure) => this.#resolve(configured, undefined, messageOf(failure)),
    );
  }

  settings(): Awaitable<ServiceSettings> {
    const loaded = this.load();
    return loaded instanceof Promise ? loaded.then(serviceOf) : serviceOf(loaded);
  }

  refresh(): Promise<void> {
    return this.host.refreshSecrets();
  }

  async #personalize(loading: Awaitable<Resolved>, call: Call): Promise<void> {
    const { config, isPersonal } = await loading;
    if (!isPersonal) return;
    const credentials = this.host.credentialsOf(this.name, call.principal);
    this.#configOf.set(call, await this.whenConnected(call, () => credentials.fill(config)));
  }

  #resolve(
    configured: ConnectorSettings | undefined,
    secret: Readonly<JsonObject> | undefined,
    problem?: string,
  ): Resolved {
    const known = this.#resolved;
    if (known && known.configured === configured && known.secret === secret && this.secretProblem === problem)
      return known;

    const config = mergeConfig(this.connector.defaults, secret, this.given, configured);
    for (const [key, value] of Object.entries(config)) {
      if (typeof value === 'string' || typeof value === 'number') this.redactor.add(...credentialsIn(key, `${value}`));
    }
    this.secretProblem = problem;
    this.#resolved = {
      configured,
      secret,
      config,
      isPersonal: isPersonal({ ...configured, oauth: config.oauth }),
      service: this.#toService(config),
    };
    return this.#resolved;
  }

  #toService(config: ConnectorConfig): ServiceSettings | ToolError {
    if (config.apiUrl === undefined) {
      const reason = this.secretProblem ?? `The secret secret/mcp-servers/${this.name} has no \`api_url\`.`;
      return new ToolError(
        'UNAVAILABLE',
        `The connector "${this.name}" is disabled. ${reason} Or set \`connectors.${this.name}.apiUrl\`.`,
      );
    }
    try {
      const service = toServiceSettings(config, this.name);
      registerSecrets(service, this.redactor);
      return service;
    } catch (failure) {
      return new ToolError('UNAVAILABLE', `${messageOf(failure)}. ${this.secretProblem ?? ''}`.trim());
    }
  }
}

function serviceOf({ service }: Resolved): ServiceSettings {
  if (service instanceof ToolError) throw service;
  return service;
}
