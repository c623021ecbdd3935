import type { ToolContext } from '../../core/context.js';
import type { Awaitable, HandlerResult, UnifiedToolDefinition } from '../../core/definitions.js';
import type { JsonSchema } from '../../core/schema/json-schema.js';
import { Connection } from './connection.js';
import { ConnectorHttpClient } from './http-client.js';
import type { ConnectorConfig } from './settings.js';

/** One of a connector's tools. `executeTool` is its handler. */
export interface ToolDefinition extends Omit<UnifiedToolDefinition, 'handler' | 'inputSchema'> {
  inputSchema?: JsonSchema | UnifiedToolDefinition['inputSchema'];
}

/** A set of tools over one HTTP service, whose address and key come from the configuration or from Vault. */
export abstract class BaseConnector {
  abstract readonly name: string;
  abstract readonly description: string;
  /** Settings such as `apiUrl` or `auth`, used unless the configuration or the secret overrides them. */
  declare readonly defaults?: ConnectorConfig;

  protected readonly httpClient: ConnectorHttpClient;
  readonly #connection: Connection;

  /** `config` replaces the configuration file, for example in a test. */
  constructor(config?: ConnectorConfig) {
    this.#connection = new Connection(this, config);
    this.httpClient = new ConnectorHttpClient(this.#connection);
  }

  /** The current settings, with the secret's other keys. They are loaded before each `executeTool`. */
  protected get config(): Readonly<ConnectorConfig> {
    return this.#connection.config;
  }

  abstract getTools(): ToolDefinition[];

  /** `args` has passed the tool's schema, and has its defaults. */
  abstract executeTool(
    toolName: string,
    args: Record<string, unknown>,
    context?: ToolContext,
  ): Awaitable<HandlerResult>;

  /** @internal */
  static connectionOf(connector: BaseConnector): Connection {
    return connector.#connection;
  }
}
