// A YAML key with no value usually counts as absent. For a key that limits access, that would remove the limit.
import { isObject } from '../core/json.js';
import { type ConfigDocument, ConfigError, type KeyPath } from '../platform/config/document.js';

/** A step is a key, or a pattern for keys. */
type Place = readonly (string | RegExp)[];

const ANY = /(?:)/;
const RESTRICTIONS: readonly Place[] = [
  ['auth', 'roles', ANY, /^(?!metrics$)/],
  ['auth', 'roles', ANY, 'arguments', ANY],
  ['auth', 'roles', ANY, 'arguments', ANY, ANY],
  ['auth', 'oidc', /^(?:scopes|idClaim|rolesClaim)$/],
  // Features add keys of their own here, such as `confirm`.
  ['overrides', ANY, /^(?!(?:name|description|pinned)$)/],
  ['openapi', ANY, /^(?:include|exclude)$/],
  ['databases', ANY, 'onlyQueries'],
];
const OF_SERVERS: Place = ['mcpServers', ANY, /^(?:(?:in|ex)clude(?:Tools)?|tools|disabled(?:Tools)?|enabled)$/];

/** A client's file follows that client's rules, so its `mcpServers` are not checked. */
export function refuseBlankRestrictions(document: ConfigDocument, isClientFile: boolean): void {
  const places = isClientFile ? RESTRICTIONS : [...RESTRICTIONS, OF_SERVERS];
  const message = 'This key restricts, and has nothing after it. Give it a value, or remove the key.';
  const problems = places.flatMap((place) => blanksAt(place, document.value, [])).map((path) => ({ path, message }));
  if (problems.length > 0) throw new ConfigError(document, problems);
}

function blanksAt([step, ...rest]: Place, value: unknown, path: KeyPath): KeyPath[] {
  if (step === undefined) return value === null ? [path] : [];
  return Object.entries(isObject(value) ? value : {})
    .filter(([key]) => (typeof step === 'string' ? key === step : step.test(key)))
    .flatMap(([key, child]) => blanksAt(rest, child, [...path, key]));
}
