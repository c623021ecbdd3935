import { STATUS_CODES } from 'node:http';
import { ToolError } from '../../core/errors.js';
import { isObject, stringifyJson } from '../../core/json.js';
import { decodeBody, headerOf } from './body.js';
import type { Service, ServiceResponse, WireRequest } from './types.js';
import type { BaseUrl } from './url.js';

const MAX_EXCERPT_LENGTH = 1000;
/** A longer body is not quoted, because redacting a fragment is unsafe and redacting all of it is too slow. */
const MAX_QUOTED_BYTES = 1024 * 1024;
const EXPLAINING_KEY = /message|msg|error|detail|title|description|reason|code|hint|field|param|violation/i;
const MARKUP = /<(script|style)\b[\s\S]*?(?:<\/\1>|$)|<[^<>]*>/gi;

/** A failed request. `status` and `response` are set if the service responded, and are never serialized. */
export class ServiceError extends ToolError {
  declare readonly status: number | undefined;
  declare readonly response: ServiceResponse | undefined;

  constructor(code: string, message: string, { response, retryAfter }: ServiceErrorExtras = {}) {
    super(code, message, {
      ...(response && { details: { status: response.status } }),
      ...(retryAfter !== undefined && { retryAfter }),
    });
    Object.defineProperties(this, { status: { value: response?.status }, response: { value: response } });
  }
}

interface ServiceErrorExtras {
  response?: ServiceResponse;
  retryAfter?: number;
}

/** `requested` is from `describeRequest`. */
export function refusal(
  service: Service,
  response: ServiceResponse,
  requested: string,
  Kind = ServiceError,
): ServiceError {
  return new Kind('UPSTREAM_ERROR', `${requested}: "${service.name}" answered ${describeReply(service, response)}`, {
    response,
    retryAfter: retryAfterOf(response),
  });
}

/** The method and path. The query may hold a credential, and so may a long segment of the base, as in a webhook. */
export function describeRequest({ redactor }: Service, base: BaseUrl, { method, path }: WireRequest): string {
  const own = path.slice(base.path.length).replace(/\?.*/s, '');
  const shown = redactor.text(base.path.replace(/[^/]{16,}/g, '…') + own);
  return `${method} ${excerpt(shown) || '/'}`;
}

/** The status, and the part of the body that says what went wrong. */
export function describeReply({ redactor }: Service, response: ServiceResponse): string {
  const redact = (text: string): string => redactor.text(text);
  const status = `${response.status} ${STATUS_CODES[response.status] ?? ''}`.trim();
  // Redact both before and after the cleanup, which may split a secret or join one that markup had split.
  const text = redact(explanationIn(response, redact).replace(/\s+/g, ' ').trim());
  if (!text) return `${status}.`;
  return `${status}: ${excerpt(text)}`;
}

function excerpt(text: string): string {
  return text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
}

/** In seconds. */
export function retryAfterOf(response: ServiceResponse): number | undefined {
  const value = headerOf(response, 'retry-after')?.trim() ?? '';
  // Compare a date with the service's own clock, which may differ from ours.
  const now = Date.parse(headerOf(response, 'date') ?? '') || Date.now();
  const seconds = /^-?[\d.]+$/.test(value) ? Number(value) : (Date.parse(value) - now) / 1000;
  return Number.isFinite(seconds) ? Math.max(0, Math.ceil(seconds)) : undefined;
}

function explanationIn(response: ServiceResponse, redact: (text: string) => string): string {
  const body = response.body.length > MAX_QUOTED_BYTES ? undefined : decodeBody(response);
  if (body === undefined || Buffer.isBuffer(body)) return '';
  if (typeof body === 'string') return /^\s*</.test(body) ? redact(body).replace(MARKUP, ' ') : redact(body);

  const fields = isObject(body) ? Object.entries(body).filter(([key]) => EXPLAINING_KEY.test(key)) : [];
  return redact(stringifyJson(fields.length > 0 ? Object.fromEntries(fields) : body));
}
