import { escape as escapeQuery } from 'node:querystring';
import { LOCAL } from '../../core/access/principal.js';
import { Call } from '../../core/call.js';
import { CallCache } from '../../core/call-cache.js';
import type { Untyped } from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import { stringifyJson } from '../../core/json.js';
import { significantDigits } from '../../core/json-text.js';
import { isPersonal } from '../../platform/config/placeholders.js';
import { decodeBody } from '../../platform/http-client/body.js';
import { ServiceClient } from '../../platform/http-client/client.js';
import { ServiceError } from '../../platform/http-client/errors.js';
import type { ServiceRequest, ServiceResponse } from '../../platform/http-client/types.js';
import type { Connection } from './connection.js';
import { beginWork, currentCall, endWork } from './current-call.js';
import { toMilliseconds } from './resolve-settings.js';
import type { Timeout } from './settings.js';

export interface RequestOptions {
  /** The query. A list repeats its key; `undefined` and `null` are left out. */
  params?: Record<string, unknown>;
  headers?: Record<string, string>;
  timeout?: Timeout;
  /** For a GET: how long to cache the response for this caller, in milliseconds or as a duration such as `5m`. */
  cache?: number | string | false;
}

export interface HttpResponse<Data = Untyped> {
  /** Parsed JSON, text or a Buffer. A number that a double would round is a string of its digits. */
  data: Data;
  status: number;
  headers: ServiceResponse['headers'];
}

/**
 * Keeps an oversized number as a string, which survives the connector's own `JSON.stringify`. A double that was merely
 * printed with 17 digits, such as 0.10000000000000001, stays a number.
 */
function readExact(digits: string): string | number {
  const isDouble =
    /[.eE]/.test(digits) && significantDigits(Number(digits).toPrecision(17)) === significantDigits(digits);
  return isDouble ? Number(digits) : digits;
}

/** Sends authenticated requests to the connector's service. An error response rejects with a `ServiceError`. */
export class ConnectorHttpClient {
  readonly #connection: Connection;
  readonly #client: ServiceClient;
  readonly #cache = new CallCache<ServiceResponse>(({ body, headers }) => body.length + stringifyJson(headers).length);

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
    this.#client = new ServiceClient(connection);
  }

  get<Data = Untyped>(path: string, options?: RequestOptions): Promise<HttpResponse<Data>> {
    return this.#send('GET', path, undefined, options);
  }

  delete<Data = Untyped>(path: string, options?: RequestOptions): Promise<HttpResponse<Data>> {
    return this.#send('DELETE', path, undefined, options);
  }

  post<Data = Untyped>(path: string, body?: unknown, options?: RequestOptions): Promise<HttpResponse<Data>> {
    return this.#send('POST', path, body, options);
  }

  put<Data = Untyped>(path: string, body?: unknown, options?: RequestOptions): Promise<HttpResponse<Data>> {
    return this.#send('PUT', path, body, options);
  }

  patch<Data = Untyped>(path: string, body?: unknown, options?: RequestOptions): Promise<HttpResponse<Data>> {
    return this.#send('PATCH', path, body, options);
  }

  async #send(method: string, path: string, data: unknown, options: RequestOptions = {}): Promise<HttpResponse> {
    const { params, timeout, cache } = options;
    const call = currentCall();
    const request: ServiceRequest = {
      method,
      path: params ? withQuery(path, params) : path,
      ...encodeBody(data, options.headers),
      timeoutMs: timeout === undefined ? undefined : toMilliseconds(timeout),
    };
    beginWork();
    try {
      const response =
        cache && method === 'GET'
          ? await this.#cached(request, toMilliseconds(cache), call)
          : await this.#client.request(request, call);
      return { data: decodeBody(response, readExact), status: response.status, headers: response.headers };
    } catch (failure) {
      throw this.#explain(failure);
    } finally {
      endWork();
    }
  }

  async #cached(request: ServiceRequest, ttlMs: number, current: Call | undefined): Promise<ServiceResponse> {
    const settings = await this.#connection.settings();
    // Let the client reject a request with no known caller. It must not get the local user's credentials or cache.
    if (!current && isPersonal(settings)) return this.#client.request(request);
    const call = current ?? new Call({ principal: LOCAL });
    const subject = [settings.baseUrl, request.path, request.headers];
    const { status, headers, body } = await this.#cache.through(subject, ttlMs, call, () =>
      this.#client.request(request, call),
    );
    return { status, headers: { ...headers }, body: Buffer.from(body) };
  }

  /** Without its secret, a connector sends no key, in case the service is public. On a 401, say why there was none. */
  #explain(failure: unknown): unknown {
    const { secretProblem } = this.#connection;
    if (!secretProblem || !(failure instanceof ServiceError) || failure.status !== 401) return failure;
    return new ToolError('UNAVAILABLE', `${failure.message} ${secretProblem}`);
  }
}

const FORM = 'application/x-www-form-urlencoded';

export function withQuery(path: string, params: Record<string, unknown>): string {
  let query = '';
  for (const [name, given] of Object.entries(params)) {
    for (const value of Array.isArray(given) ? given : [given]) {
      if (value === undefined || value === null) continue;
      const text =
        value instanceof Date ? value.toISOString() : typeof value === 'object' ? stringifyJson(value) : String(value);
      query += `&${escapeQuery(name)}=${escapeQuery(text)}`;
    }
  }
  return query ? `${path}${path.includes('?') ? '&' : '?'}${query.slice(1)}` : path;
}

function encodeBody(data: unknown, headers: ServiceRequest['headers']): Pick<ServiceRequest, 'body' | 'headers'> {
  if (data === undefined || data instanceof FormData || data instanceof Uint8Array) return { body: data, headers };
  if (data instanceof ArrayBuffer) return { body: new Uint8Array(data), headers };
  if (ArrayBuffer.isView(data)) return { body: new Uint8Array(data.buffer, data.byteOffset, data.byteLength), headers };
  // Serializing these as JSON would silently send something other than their content.
  if (data instanceof Blob || Symbol.asyncIterator in Object(data)) {
    throw new ToolError('INTERNAL_ERROR', "A request body can't be a Blob or a stream. Read it into a Buffer first.");
  }
  const declared = Object.entries(headers ?? {}).find(([name]) => name.toLowerCase() === 'content-type')?.[1];
  const typed = (body: string, type: string): Pick<ServiceRequest, 'body' | 'headers'> => ({
    body,
    headers: declared ? headers : { ...headers, 'content-type': type },
  });
  if (typeof data === 'string') return typed(data, 'text/plain; charset=utf-8');
  if (data instanceof URLSearchParams) return typed(data.toString(), FORM);
  if (declared?.startsWith(FORM)) return typed(withQuery('', data as Record<string, unknown>).slice(1), FORM);
  return typed(stringifyJson(data), 'application/json');
}
