import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isPrincipal, type Principal } from '../core/access/principal.js';
import type { ToolFilter } from '../core/catalogue/catalogue.js';
import type { ToolContext } from '../core/context.js';
import type { UnifiedToolDefinition } from '../core/definitions.js';
import { ToolError } from '../core/errors.js';
import type { Refusal } from '../core/middleware.js';
import type { ExecutionResult } from '../core/outcome.js';
import type { ToolRegistry } from '../core/registry.js';
import type { CallArguments, ToolData, ToolName } from '../core/tool-types.js';
import { shuttingDown } from '../platform/activity.js';
import { Browser } from '../platform/auth/browser.js';
import { metadataRoutes } from '../platform/auth/discovery.js';
import { StoredCalls } from '../platform/calls/stored-calls.js';
import { FetchAdapter } from '../platform/http/fetch.js';
import type { Route } from '../platform/http/route.js';
import { createRouter, type RequestHandler } from '../platform/http/router.js';
import { type Listening, listen } from '../platform/http/server.js';
import type { Plugin } from '../platform/plugin.js';
import type { Affinity, Forwarder } from '../platform/replicas/forwarder.js';
import { accountRoutes } from '../surfaces/account/routes.js';
import { signInRoutes } from '../surfaces/account/sign-in.js';
import { ConsoleAccess } from '../surfaces/admin/console-access.js';
import { healthRoutes } from '../surfaces/admin/health.js';
import { mcpAffinity } from '../surfaces/mcp/http/affinity.js';
import { McpEndpoint } from '../surfaces/mcp/http/endpoint.js';
import { type McpTransport, MemoryEndpoint, type TransportOptions } from '../surfaces/mcp/memory.js';
import { Tasks } from '../surfaces/mcp/modern/tasks.js';
import { toolRoutes } from '../surfaces/rest/handlers.js';
import { openApiRoute } from '../surfaces/rest/openapi.js';
import { accountSite } from './account.js';
import { consoleRoutes } from './console.js';
import { isPlugin } from './plugin-modules.js';
import { unifiedRegistry } from './ready-registry.js';
import { Runtime } from './runtime.js';
import type { SettingsInput } from './settings.js';

/** The keys of `toolyard.yaml`. Paths are relative to the working directory. */
export interface GatewayOptions extends Omit<SettingsInput, 'plugins'> {
  /** Modules and packages, or what `defineSource` and `defineFeature` give. */
  plugins?: readonly (string | Plugin)[];
  /** `unifiedRegistry` by default. */
  registry?: ToolRegistry;
}

export interface Gateway {
  readonly registry: ToolRegistry;
  /** Every route, as a Node request listener. Express takes it in `app.use()`. */
  readonly handler: RequestHandler;
  /** Every route, as a Fetch API handler for Hono, Next.js and the like. It needs `auth`, or `auth: none`. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** `console` is the console's address. With no `auth`, it carries a token that works once. */
  listen(address?: { host?: string; port?: number }): Promise<Listening & { readonly console: string }>;
  /** An in-memory MCP transport for one client in this process. It gives all that `/mcp` gives. */
  transport(options?: TransportOptions): McpTransport;
  /** Who sent these headers. Rejects with a `ToolError` for a bad key, or a foreign `Host` or `Origin`. */
  authenticate(headers: IncomingHttpHeaders | Headers | Record<string, unknown>): Promise<Principal>;
  /** The tools that `principal` may use. */
  list(principal: Principal, filter?: ToolFilter): UnifiedToolDefinition[];
  /** Runs a tool as `principal`, under its access and limits. Never rejects. */
  call<Name extends string = string>(
    principal: Principal,
    name: ToolName<Name>,
    ...rest: CallArguments<Name, [context?: Partial<ToolContext>]>
  ): Promise<ExecutionResult<ToolData<Name>>>;
  /** Refuses new calls, lets running ones finish, and releases everything. */
  close(): Promise<void>;
}

/** With `plugins`, their keys are options too. */
export function createGateway(
  options: GatewayOptions & Required<Pick<GatewayOptions, 'plugins'>> & Record<string, unknown>,
): Promise<Gateway>;
// This overload is last, because `Parameters<typeof createGateway>` reads the last one.
/** Resolves once each source has started or failed, or after 30 s. A source that is slower joins later. */
export function createGateway(options?: GatewayOptions): Promise<Gateway>;
export async function createGateway({ registry = unifiedRegistry, ...options }: GatewayOptions = {}): Promise<Gateway> {
  const plugins = [options.plugins ?? []].flat();
  const value = { ...options, plugins: plugins.filter((plugin) => !isPlugin(plugin)) };
  const runtime = new Runtime(registry, { isServing: true, takesCode: true, plugins: plugins.filter(isPlugin) });
  const gateway = await openGateway(await runtime.open({ name: 'createGateway', directory: process.cwd(), value }));
  await registry.inventory.startup.forAll();
  return gateway;
}

/** Puts the network surfaces in front of a runtime, and takes over closing it. */
export async function openGateway(runtime: Runtime, host = runtime.settings.host): Promise<Gateway> {
  const { registry, activity, access } = runtime;
  const { pipeline, inventory } = registry;
  let forwarder: Forwarder | undefined;
  try {
    access.expose(host);
    forwarder = await runtime.sharing?.openForwarder();
  } catch (refusal) {
    await runtime.close();
    throw refusal;
  }
  function refused(refusal: Refusal): void {
    runtime.recent.refused(refusal);
    for (const { part } of runtime.parts.open) part.refused?.(refusal);
  }
  const tasks = new Tasks(new StoredCalls(runtime.storage.store), pipeline, activity);
  const mcp = new McpEndpoint(pipeline, tasks, forwarder?.idPrefix);
  const site = accountSite(runtime, refused);
  const needsSignIn = (): boolean => typeof runtime.settings.auth === 'object';
  const consoleAccess = new ConsoleAccess(needsSignIn, (request) =>
    site.sessions.holderOf(new Browser(request, runtime.settings.publicUrl).cookie('session')),
  );
  const forwarded = (route: Route, affinity?: Affinity): Route => forwarder?.wrap(route, affinity) ?? route;
  const routes = [
    ...mcp.routes().map((route) => forwarded(route, mcpAffinity)),
    ...metadataRoutes(mcp.routes(), () => runtime.settings),
    ...toolRoutes(pipeline, '/v1').map((route) => forwarded(route)),
    openApiRoute(inventory),
    ...consoleRoutes(runtime, site, consoleAccess, forwarded, forwarder?.idPrefix),
    ...signInRoutes(site, runtime.log),
    ...accountRoutes(site),
    ...healthRoutes(activity, () => inventory.sources.some(([, { problem }]) => problem !== undefined)),
  ];
  const handler = createRouter(routes, {
    rules: () => access.rules,
    pluginRoutes: () => runtime.routes,
    links: runtime.storage.links,
    activity,
    log: runtime.log,
    refused,
  });
  forwarder?.serve(handler);
  const fetchAdapter = new FetchAdapter(handler, () => runtime.settings.publicUrl);
  const listeners: Listening[] = [];
  /** The `Authorization` header behind each principal that `authenticate` got from a provider's token. */
  const tokens = new WeakMap<Principal, IncomingHttpHeaders>();
  const memory = new MemoryEndpoint({
    pipeline,
    tasks,
    activity,
    gatewayUrl: () => listeners[0]?.url,
    needsSignIn,
    standingOf: (principal) => access.authenticator.standingOf(principal),
    async checkToken(principal) {
      const headers = tokens.get(principal);
      if (headers) await access.rules.authenticate(headers);
    },
  });
  let closing: Promise<void> | undefined;
  async function shutDown(): Promise<void> {
    const drained = activity.drain();
    forwarder?.leave();
    mcp.close();
    memory.drain();
    tasks.close();
    await drained;
    await memory.close();
    await forwarder?.close();
    await Promise.all([
      runtime.close(),
      fetchAdapter.close(),
      ...listeners.splice(0).map((listening) => listening.close()),
    ]);
  }

  return {
    registry,
    handler,
    fetch: (request) => fetchAdapter.fetch(request),
    async listen({ host: wantedHost = host, port = runtime.settings.port } = {}) {
      access.expose(wantedHost);
      const listening = await listen(handler, wantedHost, port);
      listeners.push(listening);
      access.authenticator.prepare();
      const url = runtime.settings.publicUrl ?? listening.url;
      return { ...listening, console: consoleAccess.linkAt(url) };
    },
    transport: (options) => memory.transport(options),
    async authenticate(given) {
      const pairs =
        given instanceof Headers ? [...given] : Object.entries(given).filter(([, value]) => value !== undefined);
      const headers = Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), String(value)]));
      access.rules.guard.check(headers);
      const principal = await access.rules.authenticate(headers);
      if (principal.via === 'oidc') tokens.set(principal, { authorization: headers.authorization });
      return principal;
    },
    list: (principal, filter) => inventory.catalogue.listTools(principal, filter).map((tool) => tool.definition),
    async call(principal, name, input, context = {}) {
      // Left to the defaults of `execute`, a missing principal would be the trusted local one.
      const refusal = !isPrincipal(principal)
        ? new ToolError('UNAUTHENTICATED', 'A call needs a principal.')
        : activity.draining && shuttingDown();
      if (refusal)
        return {
          success: false,
          error: refusal.info,
          metadata: { executionId: randomUUID(), toolName: name, duration: 0 },
        };
      activity.enter();
      const { result } = await pipeline.execute(name, input, context, principal).finally(() => activity.leave());
      return result;
    },
    close() {
      // A second shutdown beside the first would close the store while the sources and the audit log still use it.
      closing ??= shutDown().finally(() => {
        closing = undefined;
      });
      return closing;
    },
  };
}
