// Reads the media types that an operation takes as its body.
import type { JsonObject } from '../../core/json.js';
import { JSON_TYPE } from '../../platform/http-client/body.js';
import type { ApiDocument } from './document.js';
import { described, objectOf } from './values.js';

export interface Body {
  /** `patch` is a JSON Patch. */
  readonly kind: 'json' | 'patch' | 'form' | 'multipart' | 'text' | 'bytes';
  readonly mediaType: string;
  readonly required: boolean;
  readonly schema: JsonObject;
  /** By field: `style` and `explode` in a form, `contentType` in a multipart body. */
  readonly encoding: JsonObject;
}

export const MERGE_PATCH = /^application\/merge-patch\+json/i;
const JSON_PATCH = /^application\/json-patch\+json/i;
/** In order of preference. The first matching pattern gives a media type its kind. */
const KINDS: readonly [Body['kind'], RegExp][] = [
  ['json', /^application\/json\s*(;|$)/i],
  ['json', MERGE_PATCH],
  ['json', new RegExp(`(?!${JSON_PATCH.source})${JSON_TYPE.source}`, 'i')],
  ['patch', JSON_PATCH],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\/form-data/i],
  ['text', /^text\/|[/+](xml|yaml|x-yaml|x-ndjson|graphql)\b/i],
  ['bytes', /^/],
];
const BYTES = 'application/octet-stream';
const PATCH_SCHEMA = { type: 'array', items: { type: 'object' }, description: 'A JSON Patch: a list of operations.' };

/** Returns the preferred body, followed by any alternatives that can carry other data, such as a patch or a file. */
export function readBodies(document: ApiDocument, method: string, written: JsonObject): Body[] {
  const rankOf = (type: string): number => KINDS.findIndex(([, pattern]) => pattern.test(type));
  const content = objectOf(written.content);
  const bodies: Body[] = [];
  for (const mediaType of Object.keys(content).sort((a, b) => rankOf(a) - rankOf(b))) {
    const kind = KINDS[rankOf(mediaType)]?.[0] ?? 'bytes';
    if (bodies.some((body) => body.kind === kind) || (kind === 'text' && bodies.length > 0)) continue;
    const { schema, encoding } = objectOf(content[mediaType]);
    const required = written.required === true;
    const body = { kind, mediaType, required, schema: described(schema, written), encoding: objectOf(encoding) };
    bodies.push(...interpret(body, schema === undefined ? undefined : document.dereference(schema), method, bodies));
  }
  return bodies;
}

/** Decides how to send one media type, given its schema and the `better` bodies that were already chosen. */
function interpret(body: Body, shape: JsonObject | undefined, method: string, better: readonly Body[]): Body[] {
  const { kind, mediaType, schema } = body;
  const isRange = mediaType.includes('*');
  const isBinary = shape?.format === 'binary' || shape?.type === 'file';
  const json: Body = { ...body, kind: 'json', mediaType: isRange ? 'application/json' : mediaType };
  const bytes: Body = { ...body, kind: 'bytes', mediaType: isRange ? BYTES : mediaType };
  switch (kind) {
    case 'json':
      return [isBinary ? { ...json, kind: 'bytes' } : json];
    case 'patch':
      // ASP.NET lists this type for every body. Kubernetes describes a patch of any type as an object.
      if (method !== 'PATCH' && shape?.type !== 'array') return better.length > 0 ? [] : [json];
      if (shape?.type === 'array') return [body];
      return [...(better.length > 0 ? [] : [json]), { ...body, schema: PATCH_SCHEMA }];
    case 'multipart':
      // Every part needs a name. If the document gives none, as in Jira's, use the conventional `file`.
      if (!isBinary && shape?.type !== 'array') return [body];
      return [{ ...body, schema: { properties: { file: filesLike(shape, schema) }, required: ['file'] } }];
    case 'text':
      return [isRange ? { ...body, mediaType: 'text/plain' } : body];
    case 'bytes': {
      const saysNothing = Object.keys(shape ?? {}).every((keyword) => keyword === 'description');
      const mayBeFile = isBinary || saysNothing || shape?.type === 'string';
      if (better.length > 0) return isBinary || (saysNothing && !isRange) ? [bytes] : [];
      // A wildcard media type can't be sent as a Content-Type, so the schema decides.
      if (!isRange || !shape || (mayBeFile && !saysNothing)) return [bytes];
      return saysNothing ? [json, bytes] : [json];
    }
    default:
      return [body];
  }
}

function filesLike(shape: JsonObject | undefined, schema: JsonObject): JsonObject {
  const file = { type: 'string', format: 'binary' };
  return described(shape?.type === 'array' ? { type: 'array', items: file } : file, schema);
}
