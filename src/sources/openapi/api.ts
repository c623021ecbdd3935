import type { Entry } from '../../core/catalogue/entry.js';
import type { UnifiedToolDefinition } from '../../core/definitions.js';
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { OwnAccount } from '../../platform/accounts/own-account.js';
import { accountKindOf } from '../../platform/config/placeholders.js';
import { ServiceClient } from '../../platform/http-client/client.js';
import { probe } from '../../platform/http-client/probe.js';
import type { ServiceSettings } from '../../platform/http-client/settings.js';
import type { Host } from '../../platform/plugin.js';
import type { ApiDocument } from './document.js';
import { type Endpoint, endpointFilter, findEndpoints } from './endpoints.js';
import { layOutInput } from './input.js';
import { readOperation } from './operation.js';
import type { OpenApiSettings } from './plugin.js';
import { Responses } from './responses.js';
import { Schemas } from './schemas.js';
import { authOf, chooseScheme, credentialTest, isSupplied } from './security.js';
import { baseUrlOf } from './servers.js';
import { toolOf } from './tools.js';
import { textOf } from './values.js';

/** A document's operations as tools, with a client for each of their servers. */
export class Api {
  readonly entries: Entry<UnifiedToolDefinition>[] = [];
  unmatchedExcludes: readonly string[] = [];
  readonly account: OwnAccount | undefined;
  readonly #clients = new Map<string, ServiceClient>();
  readonly #scheme: JsonObject | undefined;

  constructor(
    private readonly name: string,
    document: ApiDocument,
    private readonly settings: () => OpenApiSettings,
    private readonly host: Host,
  ) {
    const given = settings();
    const kind = accountKindOf(given);
    // A person's token is bound to these URLs, so it is not sent if the document later names another server.
    this.account =
      kind &&
      new OwnAccount(kind, name, host, () => {
        const [url = '', ...alsoAt] = this.#clients.keys();
        return { name, url, alsoAt, tls: settings().tls, oauth: settings().oauth };
      });
    const skipped: { what: string; reason: string }[] = [];
    const endpoints = this.#filter(findEndpoints(document, (what, reason) => skipped.push({ what, reason })));
    this.#scheme = given.apiKey === undefined || given.auth ? undefined : chooseScheme(document, endpoints);
    const auth = authOf(given, this.#scheme);
    const schemas = new Schemas(document);
    const responses = new Responses(document);

    for (const endpoint of endpoints) {
      try {
        const service = { ...given, auth, baseUrl: baseUrlOf(document, endpoint, given) };
        const client = this.#clientFor(service.baseUrl);
        const whole = readOperation(document, endpoint);
        const parameters = whole.parameters.filter((parameter) => !isSupplied(parameter, service));
        const operation = { ...whole, parameters };
        const input = layOutInput(operation, schemas, credentialTest(service));
        this.entries.push({
          definition: toolOf(`${name}__${endpoint.name}`, { endpoint, operation, input }, client, given.timeout),
          summary: textOf(endpoint.operation.summary) || undefined,
          route: { method: endpoint.method, path: endpoint.path },
          deprecated: endpoint.operation.deprecated === true,
          resultSchema: responses.schemaOf.bind(responses, endpoint.operation.responses),
        });
      } catch (thrown) {
        skipped.push({ what: `${endpoint.name} (${endpoint.method} ${endpoint.path})`, reason: messageOf(thrown) });
      }
    }

    // Without a usable server every operation fails for the same reason, so report that reason once.
    if (endpoints.length > 0 && this.#clients.size === 0) throw new Error(skipped.at(-1)?.reason);
    for (const { what, reason } of skipped) this.#warn(`${what} is left out. ${reason}`);
    if (endpoints.length === 0) this.#warn('It has no operations to serve.');
  }

  async check(): Promise<void> {
    await Promise.all([...this.#clients.values()].map((client) => probe(client)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }

  #filter(endpoints: readonly Endpoint[]): Endpoint[] {
    const pick = (filters: readonly string[]): { picked: Set<Endpoint>; unmatched: string[] } => {
      const matches = filters.map((filter) => endpoints.filter(endpointFilter(filter, `${this.name}__`)));
      const unmatched = filters.filter((_, index) => matches[index]?.length === 0);
      for (const filter of unmatched) this.#warn(`The filter ${quote(filter)} matches no operation.`);
      return { picked: new Set(matches.flat()), unmatched };
    };
    const { include = [], exclude = [] } = this.settings();
    const { picked: included } = pick(include);
    const { picked: excluded, unmatched } = pick(exclude);
    this.unmatchedExcludes = unmatched;
    return endpoints.filter((endpoint) => (include.length === 0 || included.has(endpoint)) && !excluded.has(endpoint));
  }

  #clientFor(baseUrl: string): ServiceClient {
    let client = this.#clients.get(baseUrl);
    if (client) return client;
    const { name, host } = this;
    const known = new WeakMap<OpenApiSettings, ServiceSettings>();
    const toService = (given: OpenApiSettings): ServiceSettings => {
      let service = known.get(given);
      if (!service) {
        service = { ...given, baseUrl, auth: authOf(given, this.#scheme) };
        known.set(given, service);
      }
      return service;
    };
    const { redactor } = host;
    client = new ServiceClient({
      name,
      redactor,
      settings: () => toService(this.settings()),
      refresh: () => host.refreshSecrets(),
      whenConnected: this.account?.whenConnected.bind(this.account),
      forCaller: (principal) => {
        const credentials = host.credentialsOf(principal, name, this.account);
        return {
          name,
          redactor,
          settings: () => credentials.fill(this.settings()).then(toService),
          refresh: async () => void (await Promise.all([credentials.refresh(), host.refreshSecrets()])),
        };
      },
    });
    this.#clients.set(baseUrl, client);
    return client;
  }

  #warn(message: string): void {
    this.host.log.warn(`openapi.${this.name}: ${message}`);
  }
}
