// The console's routes, joined to the runtime and to what REST already answers.

import { ADMIN } from '../core/access/policy.js';
import { decode } from '../core/chunks.js';
import { messageOf, ToolError } from '../core/errors.js';
import { isObject, parseJson, stringifyJson } from '../core/json.js';
import { quote } from '../core/names.js';
import { AuditLog } from '../features/audit/audit-log.js';
import { lockAmong } from '../features/lock/plugin.js';
import { readBody } from '../platform/http/body.js';
import { sendJson } from '../platform/http/respond.js';
import { gatewayUrlOf, queryOf, type Route, type RouteContext } from '../platform/http/route.js';
import type { Affinity } from '../platform/replicas/forwarder.js';
import { VERSION } from '../platform/version.js';
import { hasProvider } from '../surfaces/account/sign-in.js';
import type { Site } from '../surfaces/account/visit.js';
import { approvalRoutes } from '../surfaces/admin/approval-routes.js';
import type { ConsoleAccess } from '../surfaces/admin/console-access.js';
import type {
  ConsoleSession,
  Overview,
  Reloaded,
  SignInState,
  SourceLogLines,
  SourceState,
} from '../surfaces/admin/console-api.js';
import { findCalls } from '../surfaces/admin/console-calls.js';
import { pageRoutes } from '../surfaces/admin/console-page.js';
import { answerAffinity, ConsoleQuestions } from '../surfaces/admin/console-questions.js';
import { readLink } from '../surfaces/admin/console-read.js';
import { runRoute } from '../surfaces/admin/console-run.js';
import { findTools } from '../surfaces/admin/console-tools.js';
import { keyRoutes } from '../surfaces/admin/key-routes.js';
import { roleRoutes } from '../surfaces/admin/role-routes.js';
import { envelopeOf, toolRoutes } from '../surfaces/rest/handlers.js';
import { isSource } from './parts.js';
import { keysNeedingRestart, type Runtime } from './runtime.js';

const API = '/console/api';

export function consoleRoutes(
  runtime: Runtime,
  site: Site,
  access: ConsoleAccess,
  forward: (route: Route, affinity?: Affinity) => Route,
  replicaPrefix?: string,
): Route[] {
  const { pipeline, inventory } = runtime.registry;
  const questions = new ConsoleQuestions(replicaPrefix);
  const run = runRoute(pipeline, questions, (outcome) => decode(envelopeOf(outcome)));
  const forwardedRun = forward(run);
  const read = dataRoute('POST', '/read', (context) => readLink(pipeline, context));
  const forwardedRead = forward(read);
  const guarded: Route[] = [
    dataRoute('GET', '/overview', (context) => overviewOf(runtime, context, access.needsKey())),
    dataRoute('POST', '/reload', () => reload(runtime)),
    dataRoute('GET', '/sources/:name/log', ({ params }): SourceLogLines => {
      return { lines: runtime.logOf(sourceNamed(runtime, params.name).name).lines };
    }),
    dataRoute('POST', '/sources/:name/restart', ({ params }) => restart(runtime, sourceNamed(runtime, params.name))),
    dataRoute('GET', '/calls', ({ request }) => {
      const audit = runtime.parts.open.map(({ part }) => part).find((part) => part instanceof AuditLog);
      return findCalls(audit?.query() ?? runtime.recent, queryOf(request));
    }),
    dataRoute('GET', '/changes', () => lockAmong(runtime.parts.open).report()),
    dataRoute('GET', '/tools', ({ request, principal }) =>
      findTools(inventory, principal, queryOf(request).get('q')?.trim() ?? ''),
    ),
    ...keyRoutes(dataRoute, runtime.storage.store, () => runtime.settings.auth, runtime.log),
    ...roleRoutes(dataRoute, inventory, () => runtime.settings.auth),
    ...approvalRoutes(dataRoute, () => inventory.features.find((feature) => feature.approvals)?.approvals),
    ...toolRoutes(pipeline, API).filter(({ method, path }) => method === 'GET' && path.endsWith('/:name')),
    // Without `auth`, only this replica knows the console's session key, so these requests are not forwarded.
    { ...run, handle: (context) => (access.needsKey() ? forwardedRun : run).handle(context) },
    { ...read, handle: (context) => (access.needsKey() ? forwardedRead : read).handle(context) },
    forward(questions.answerRoute(), answerAffinity),
  ];
  const session = dataRoute('POST', '/session', async ({ request }): Promise<ConsoleSession> => {
    const body = parseJson(await readBody(request));
    return { key: access.trade(isObject(body) && body.token) };
  });
  const signIn = dataRoute('GET', '/sign-in', async ({ request, response }): Promise<SignInState> => {
    response.setHeader('cache-control', 'no-store');
    const principal = access.needsKey() ? await access.signedIn(request) : undefined;
    return {
      needsKey: access.needsKey(),
      hasProvider: hasProvider(site),
      signedInAs: principal && (principal.roles.includes(ADMIN) ? 'admin' : 'other'),
    };
  });
  return [...pageRoutes(), { ...signIn, open: true }, session, ...guarded.map((route) => access.guard(route))];
}

function dataRoute(method: Route['method'], path: string, answer: (context: RouteContext) => unknown): Route {
  return {
    method,
    path: API + path,
    handle: async (context) =>
      sendJson(context.response, 200, stringifyJson({ success: true, data: await answer(context) })),
  };
}

function overviewOf(runtime: Runtime, { request, principal }: RouteContext, needsKey: boolean): Overview {
  return {
    version: VERSION,
    url: runtime.settings.publicUrl ?? gatewayUrlOf(request),
    needsKey,
    tools: runtime.registry.inventory.catalogue.listTools(principal).length,
    series: runtime.recent.traffic.series(),
    latency: runtime.recent.traffic.latency(),
    sources: statesOf(runtime),
    canReload: runtime.options.reread !== undefined,
  };
}

function statesOf(runtime: Runtime): SourceState[] {
  const { catalogue, redactor } = runtime.registry.inventory;
  return runtime.parts.open.filter(isSource).flatMap(({ plugin, ...open }) =>
    [...(open.part.sources ?? [[open.name, open.part] as const])].map(([name, { problem, starting }]): SourceState => {
      return {
        name,
        kind: plugin?.key ?? 'disabled',
        tools: catalogue.alone(name).tools.size,
        status: problem ? 'down' : starting ? 'starting' : 'up',
        lastError: problem && redactor.forLog(problem),
        lastOutput: problem && runtime.logOf(name).lastOutput,
        // Only a source with its own configuration entry reads or connects to something on opening, so only it can
        // restart.
        canRestart: plugin !== undefined && !plugin.name,
      };
    }),
  );
}

function sourceNamed(runtime: Runtime, name = ''): SourceState {
  const state = statesOf(runtime).find((source) => source.name === name);
  if (!state) throw new ToolError('NOT_FOUND', `No source is named ${quote(name)}.`);
  return state;
}

async function restart(runtime: Runtime, { name, canRestart }: SourceState): Promise<SourceState> {
  if (!canRestart) throw new ToolError('INVALID_INPUT', `The source "${name}" restarts only with the gateway.`);
  runtime.logOf(name).info(`${name}: Restarting, as asked in the console.`);
  await runtime.restart(name).catch((failure) => {
    const message = `The source "${name}" stays as it was. ${reasonOf(runtime, failure)}`;
    runtime.logOf(name).warn(message);
    throw new ToolError('UNAVAILABLE', message);
  });
  return sourceNamed(runtime, name);
}

async function reload(runtime: Runtime): Promise<Reloaded> {
  const { options, settings: before, log } = runtime;
  if (!options.reread) throw new ToolError('INVALID_INPUT', 'This gateway is configured in code, and has no file.');
  try {
    await runtime.apply(await options.reread(), [...runtime.dependencies]);
  } catch (failure) {
    const message = `Not reloaded; the last good state still serves.\n${reasonOf(runtime, failure)}`;
    log.error(message);
    throw new ToolError('INVALID_INPUT', message);
  }
  log.info('Reloaded, as asked in the console.');
  return { needRestart: keysNeedingRestart(before, runtime.settings) };
}

function reasonOf(runtime: Runtime, failure: unknown): string {
  return runtime.registry.inventory.redactor.forLog(messageOf(failure));
}
