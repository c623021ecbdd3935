import { headerOf } from './body.js';
import { ServiceError } from './errors.js';
import { COMMON_HEADERS } from './profile.js';
import type { HeaderMap, ResponseHead, Service, ServiceResponse, WireRequest } from './types.js';
import { type BaseUrl, withBaseQuery } from './url.js';

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HARMLESS_HEADER = /^(?:accept|accept-language|range)$/;

export function isRedirect(response: ResponseHead): boolean {
  return REDIRECTS.has(response.status) && response.headers.location !== undefined;
}

/** Returns a redirect's target. If the redirect is unsafe or `hops` is at the limit, throws the error from `refuse`. */
export function redirectTarget(
  from: string,
  response: ResponseHead,
  hops: number,
  refuse: (reason: string) => Error,
): URL {
  if (hops === MAX_REDIRECTS) throw refuse(`more than ${MAX_REDIRECTS} times`);
  // Header bytes are read as Latin-1, but servers write addresses in UTF-8.
  const url = URL.parse(Buffer.from(headerOf(response, 'location') ?? '', 'latin1').toString(), from);
  if (!url || !/^https?:$/.test(url.protocol)) throw refuse('to something other than an HTTP address');
  if (url.protocol === 'http:' && from.startsWith('https:')) throw refuse('from HTTPS to HTTP');
  return url;
}

/** Whether the redirect means "done, now GET the result". Other redirects repeat the original method. */
export function continuesAsGet(method: string, { status }: ResponseHead): boolean {
  return (status === 303 && method !== 'HEAD') || (status === 302 && method === 'POST');
}

/**
 * Builds the request that follows a redirect. `home` is the base URL, or undefined once a redirect has left its origin.
 */
export function redirected(
  service: Service,
  home: BaseUrl | undefined,
  previous: WireRequest,
  response: ServiceResponse,
  hops: number,
  requested: string,
): WireRequest {
  const refuse = (reason: string): ServiceError => {
    const message = `${requested}: "${service.name}" redirected ${reason}, which is not followed.`;
    return new ServiceError('UPSTREAM_ERROR', message, { response });
  };
  const url = redirectTarget(previous.origin + previous.path, response, hops, refuse);
  const next = continuesAsGet(previous.method, response)
    ? { method: 'GET', body: undefined, headers: pick(previous.headers, (name) => !name.startsWith('content-')) }
    : previous;
  if (url.origin === home?.origin) {
    return { ...next, origin: url.origin, path: withBaseQuery(home, url.pathname, url.search.slice(1)) };
  }

  if (next.method !== 'GET' && next.method !== 'HEAD') throw refuse(`a ${next.method} to ${url.origin}`);
  for (const [key, value] of home?.query ?? []) {
    if (url.searchParams.get(key) === value) url.searchParams.delete(key);
  }
  const path = url.pathname + url.search;
  if (service.redactor.text(path) !== path) throw refuse('to another origin with a credential in the address');
  const headers = { ...COMMON_HEADERS, ...pick(next.headers, (name) => HARMLESS_HEADER.test(name)) };
  return { origin: url.origin, path, method: next.method, headers, body: undefined };
}

function pick(headers: HeaderMap, keep: (name: string) => boolean): HeaderMap {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => keep(name)));
}
