// Rewrites an upstream server's resource URIs into the URIs under which the gateway serves those resources.
import { addressIn } from '../../core/catalogue/addresses.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import { borrowJoined } from '../../core/chunks.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.js';
import { isNative, type Outcome, RawOutcome } from '../../core/outcome.js';
import { RawJson } from '../../core/raw-json.js';

const MAY_HOLD_ADDRESS = /"resource_link"|"ui:\/\//;

export function mayHoldAddress(outcome: Outcome): boolean {
  if (!isNative(outcome)) return false;
  if (!(outcome instanceof RawOutcome)) return MAY_HOLD_ADDRESS.test(outcome.json);
  const { content, _meta } = outcome.members;
  if (!(content instanceof RawJson)) return MAY_HOLD_ADDRESS.test(stringifyJson([content, _meta]));
  // These patterns start with `_` because a search is faster when its first byte is rare.
  const json = borrowJoined(content.chunks);
  return json.includes('_link"') || json.includes('_meta"') || MAY_HOLD_ADDRESS.test(stringifyJson(_meta));
}

/** A tool's result, a prompt or a list item, with its links and any `ui://` address in its `_meta` changed. */
export function readdress<T extends object>(item: T, catalogue: Catalogue, source: string): T {
  const inMeta = (value: unknown): unknown => {
    if (typeof value === 'string') return value.startsWith('ui://') ? addressIn(catalogue, source, value) : value;
    if (Array.isArray(value)) return value.map(inMeta);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inMeta(member)]));
  };
  const inPart = (part: unknown): unknown => (isObject(part) ? readdress(part, catalogue, source) : part);

  const copy = { ...item } as JsonObject;
  if (copy.type === 'resource_link' && typeof copy.uri === 'string') copy.uri = addressIn(catalogue, source, copy.uri);
  if ('_meta' in copy) copy._meta = inMeta(copy._meta);
  for (const key of ['content', 'contents', 'messages']) {
    const child = copy[key];
    if (child) copy[key] = Array.isArray(child) ? child.map(inPart) : inPart(child);
  }
  return copy as T;
}
