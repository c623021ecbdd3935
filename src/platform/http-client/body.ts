import { isUtf8 } from 'node:buffer';
import { parseJson } from '../../core/json.js';
import { RawJson } from '../../core/raw-json.js';
import type { ServiceRequest, ServiceResponse, WireRequest } from './types.js';

export const JSON_TYPE = /^[^;]*[/+]json\s*(?:;|$)/i;
const TEXT_TYPE = /^text\/|^[^;]*[/+-](?:xml|yaml|toml|csv|ndjson|jsonl|javascript|graphql|sql|urlencoded)\s*(?:;|$)/i;
const CHARSET = /;\s*charset="?([\w.:-]+)/i;

const utf8 = new TextDecoder();

/** The first value of a reply's header. */
export function headerOf({ headers }: Pick<ServiceResponse, 'headers'>, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value[0] : value;
}

/** Parsed JSON, text, a `Buffer` for anything else, or `undefined` for an empty body. */
export function decodeBody(response: ServiceResponse, readExact?: (digits: string) => unknown): unknown {
  const { body } = response;
  if (body.length === 0) return undefined;
  const type = headerOf(response, 'content-type');
  const mayBeJson = type ? JSON_TYPE.test(type) : isUtf8(body) && !body.includes(0);
  if (!mayBeJson && !TEXT_TYPE.test(type ?? '')) return body;

  const text = decoderFor(CHARSET.exec(type ?? '')?.[1]).decode(body);
  if (!mayBeJson) return text;
  try {
    return parseJson(text, readExact);
  } catch {
    return text;
  }
}

/** Returns a large UTF-8 JSON body without parsing it, or undefined for any other body. */
export function rawBody(response: ServiceResponse): RawJson | undefined {
  const type = headerOf(response, 'content-type') ?? '';
  return JSON_TYPE.test(type) && decoderFor(CHARSET.exec(type)?.[1]) === utf8 ? RawJson.of(response.body) : undefined;
}

function decoderFor(charset: string | undefined): typeof utf8 {
  if (charset === undefined || charset.toLowerCase() === 'utf-8') return utf8;
  try {
    return new TextDecoder(charset);
  } catch {
    return utf8;
  }
}

/** The whole of a reply's body, or an error once it passes `maxBytes`, which is a whole number of MiB. */
export async function readBounded(body: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`its answer is over the limit of ${maxBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export type EncodedRequest = ServiceRequest & { readonly body?: WireRequest['body'] };

/** `instanceof FormData` would load Node's own copy of undici. */
export function hasForm({ body }: ServiceRequest): boolean {
  return typeof body === 'object' && body !== null && !(body instanceof Uint8Array);
}

/** Encodes a form as bytes, so that a retry or redirect can send it again. */
export async function encodeForm(request: ServiceRequest): Promise<EncodedRequest> {
  const encoded = new Response(request.body as FormData);
  const own = Object.entries(request.headers ?? {}).filter(([name]) => name.toLowerCase() !== 'content-type');
  const headers = Object.fromEntries([...own, ...encoded.headers]);
  return { ...request, headers, body: new Uint8Array(await encoded.arrayBuffer()) };
}
