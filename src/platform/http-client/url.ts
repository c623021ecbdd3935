import { unescape as percentDecode } from 'node:querystring';
import { ToolError } from '../../core/errors.js';

export interface BaseUrl {
  readonly origin: string;
  /** The path, without a trailing slash. */
  readonly path: string;
  /** Whether the configured URL had a trailing slash. */
  readonly endsInSlash: boolean;
  /** Sent with every request. */
  readonly query: URLSearchParams;
  readonly queryText: string;
}

const NEEDS_ESCAPE = /[^\w\-.~!$&'()*+,;=:@/?%[\]]+|%(?![\da-f]{2})/gi;
const FULL_URL = /^\s*(?:[a-z][a-z\d+.-]*:)?[/\\]{2}/i;
/** Matches `..` and its disguises. Java servers drop what follows `;`, and others drop whitespace or stop at a NUL. */
const PARENT_SEGMENT = /(?:^|[/\\])\s*\.\s*\.\s*(?:$|[/\\;?#\0])/;
/** Each proxy on the way may decode a path once more. */
const MAX_DECODINGS = 4;

/** For a value that must stay one segment of a path. */
export function encodeSegment(value: string): string {
  if (value === '' || value === '.' || value === '..') {
    throw new ToolError('INVALID_INPUT', `A value in a path can't be ${value ? `"${value}"` : 'empty'}.`);
  }
  return percentEncode(value);
}

export function parseBaseUrl(url: URL): BaseUrl {
  return {
    origin: url.origin,
    path: url.pathname.replace(/\/+$/, ''),
    endsInSlash: url.pathname.endsWith('/'),
    query: url.searchParams,
    queryText: url.search.slice(1),
  };
}

/** Returns the path and query for a request. Throws if `wanted` would escape the base URL. */
export function joinUrl(base: BaseUrl, wanted: string): string {
  const relative = (FULL_URL.test(wanted) ? relativeTo(base, wanted) : wanted).replace(NEEDS_ESCAPE, percentEncode);
  const mark = relative.indexOf('?');
  const path = mark === -1 ? relative : relative.slice(0, mark);
  if (climbs(path)) throw new ToolError('INVALID_INPUT', 'A path can\'t hold a ".." segment, even an encoded one.');

  const ownPath = path === '' ? (base.endsInSlash ? '/' : '') : path.startsWith('/') ? path : `/${path}`;
  return withBaseQuery(base, base.path + ownPath, mark === -1 ? '' : relative.slice(mark + 1));
}

/** The base URL's query parameters take precedence, so that no argument can replace a credential. */
export function withBaseQuery(base: BaseUrl, path: string, query: string): string {
  const whole = base.queryText ? [withoutBaseQuery(base, query), base.queryText].filter(Boolean).join('&') : query;
  return whole ? `${path}?${whole}` : path;
}

function withoutBaseQuery(base: BaseUrl, query: string): string {
  return query
    .split('&')
    .filter((pair) => !base.query.has(percentDecode(pair.replace(/=.*/, '').replaceAll('+', ' '))))
    .join('&');
}

/** Accepts a full URL only if it is under the base URL, such as a link to the next page. */
function relativeTo(base: BaseUrl, fullUrl: string): string {
  const url = URL.parse(fullUrl);
  const rest = url?.pathname.slice(base.path.length) ?? '';
  if (url?.origin !== base.origin || !`${url.pathname}/`.startsWith(`${base.path}/`) || rest.startsWith('//')) {
    throw new ToolError('INVALID_INPUT', "A path can't name another address. Give it relative to the service's URL.");
  }
  return rest + url.search;
}

function climbs(path: string): boolean {
  let text = path;
  for (let round = 0; round <= MAX_DECODINGS; round++) {
    if (PARENT_SEGMENT.test(text)) return true;
    if (!text.includes('%')) break;
    text = percentDecode(text);
  }
  return false;
}

export function percentEncode(text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw new ToolError('INVALID_INPUT', "Text with half of a surrogate pair can't go into a URL.");
  }
}
