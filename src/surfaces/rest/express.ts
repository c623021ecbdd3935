// Binds the REST handlers to an Express 4 or 5 router. The types below avoid a dependency on Express.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { ANONYMOUS, type Principal } from '../../core/access/principal.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Pipeline } from '../../core/pipeline.js';
import { readBody } from '../../platform/http/body.js';
import { sendError } from '../../platform/http/respond.js';
import { type HttpMethod, queryOf, type Route } from '../../platform/http/route.js';
import { callTool, inputOf } from './handlers.js';
import { inputFromText } from './query-input.js';

type ExpressRequest = IncomingMessage & { params?: object; user?: unknown };
type ExpressHandler = (request: ExpressRequest, response: ServerResponse, next: (error?: unknown) => void) => void;

/** An Express router or application. */
export type ExpressRouter = Record<Lowercase<HttpMethod>, (path: string, handler: ExpressHandler) => unknown>;

export interface EndpointOptions {
  /** `/tools/NAME` by default. Its parameters join the input. */
  path?: string;
  /** `post` by default. With `get` and `delete`, the input comes from the query string. */
  method?: Lowercase<HttpMethod> | HttpMethod;
}

export function bindRoute(router: ExpressRouter, route: Route): void {
  router[route.method.toLowerCase() as Lowercase<HttpMethod>](route.path, async (request, response, next) => {
    try {
      refuseForeignForm(request);
      await route.handle({
        request,
        response,
        params: paramsOf(request),
        principal: principalOf(request),
        isHosted: true,
      });
    } catch (thrown) {
      if (thrown instanceof ToolError) sendError(response, thrown);
      else next(thrown);
    }
  });
}

export function endpointRoute(pipeline: Pipeline, name: string, options: EndpointOptions): Route {
  const method = (options.method ?? 'post').toUpperCase() as HttpMethod;
  return {
    method,
    // Express reads several of the characters that a name may hold as syntax.
    path: options.path ?? `/tools/${encodeURIComponent(name).replace(/[!'()*]/g, '\\$&')}`,
    async handle(context) {
      const tool = pipeline.inventory.catalogue.derive(toolsByRegisteredName).get(name);
      const schema = tool?.input.json ?? {};
      const body = method === 'GET' ? {} : inputOf(await readBody(context.request));
      const query = method === 'GET' || method === 'DELETE' ? inputFromText(queryOf(context.request), schema) : {};
      const present = Object.entries(context.params).filter((pair): pair is [string, string] => pair[1] !== undefined);
      const path = inputFromText(new URLSearchParams(present), schema);
      await callTool(pipeline, context, tool?.name ?? name, isObject(body) ? { ...query, ...body, ...path } : body);
    },
  };
}

/** Tools are looked up by their registered name, so that a route still works after an override renames its tool. */
function toolsByRegisteredName({ tools }: Catalogue): Map<string, Tool> {
  return new Map([...tools.values()].map((tool) => [tool.original.name, tool]));
}

/** Express 4 also lists a wildcard under a numeric key, and Express 5 gives a wildcard as an array of segments. */
function paramsOf({ params = {} }: ExpressRequest): Record<string, string | undefined> {
  const named = Object.entries(params).filter(([key]) => !/^\d+$/.test(key));
  return Object.fromEntries(named.map(([key, value]) => [key, Array.isArray(value) ? value.join('/') : value]));
}

function principalOf({ user }: ExpressRequest): Principal {
  const { id, roles } = isObject(user) ? user : ({} as JsonObject);
  return id === undefined || id === null || id === ''
    ? ANONYMOUS
    : { id: String(id), via: 'app', roles: Array.isArray(roles) ? roles.map(String) : [] };
}

/** Prevents CSRF: another site's form can post with the user's cookies, but can't set a JSON content type. */
function refuseForeignForm({ method, headers }: IncomingMessage): void {
  if (headers.origin === undefined || headers.origin.endsWith(`//${headers.host}`)) return;
  if (method === 'POST' && !/^application\/([\w.-]+\+)?json\b/i.test(headers['content-type'] ?? '')) {
    throw new ToolError('REFUSED', 'A call from another origin must have `Content-Type: application/json`.');
  }
}
