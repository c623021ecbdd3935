// Chooses how to send `apiKey` from the document's security schemes, when `auth` is not set.
import type { JsonObject } from '../../core/json.js';
import { RESERVED_HEADER } from '../../platform/http-client/profile.js';
import type { ServiceAuth, ServiceSettings } from '../../platform/http-client/settings.js';
import type { ApiDocument } from './document.js';
import type { Endpoint } from './endpoints.js';
import type { Parameter } from './operation.js';
import type { OpenApiSettings } from './plugin.js';
import { listOf, objectOf, stringOf } from './values.js';

/** In order of preference. A key in a query string ends up in logs, and Basic needs a user name too. */
const PREFERENCE = ['bearer', 'authorization', 'header', 'query', 'cookie', 'basic'];
/** The specification ignores parameters for the first three, and the client sets the last. */
const IGNORED_HEADER = /^(accept|content-type|authorization|accept-encoding)$/;
const CREDENTIAL = /^((access|api|auth|oauth|bearer|private)?token|(access|api|auth)key)$/;

/** Picks the preferred scheme among those that the operations require, or among all if they require none. */
export function chooseScheme(document: ApiDocument, endpoints: readonly Endpoint[]): JsonObject | undefined {
  const { components, securityDefinitions, security } = document.root;
  const defined = document.dereference(document.dereference(components).securitySchemes ?? securityDefinitions);
  const asked = endpoints.flatMap(({ operation }) =>
    listOf(operation.security ?? security).flatMap((requirement) => Object.keys(objectOf(requirement))),
  );
  return [...new Set(asked.length > 0 ? asked : Object.keys(defined))]
    .map((name) => document.dereference(defined[name]))
    .filter((scheme) => PREFERENCE.includes(kindOf(scheme)))
    .sort((a, b) => PREFERENCE.indexOf(kindOf(a)) - PREFERENCE.indexOf(kindOf(b)))[0];
}

export function authOf({ auth, apiKey }: OpenApiSettings, scheme: JsonObject | undefined): ServiceAuth | undefined {
  if (auth || !apiKey || !scheme) return auth;
  const name = stringOf(scheme.name);
  switch (kindOf(scheme)) {
    case 'authorization':
      return {
        type: 'header',
        name,
        prefix: apiKey.includes(' ') ? '' : describedPrefix(stringOf(scheme.description)),
      };
    case 'header':
      return { type: 'header', name };
    case 'query':
      return { type: 'query', name };
    case 'cookie':
      return { type: 'header', name: 'cookie', prefix: `${name}=` };
    case 'basic': {
      const [username = '', ...password] = apiKey.split(':');
      return { type: 'basic', username, password: password.join(':') };
    }
    default:
      return { type: 'bearer' };
  }
}

/** Whether the gateway supplies this parameter itself, in which case callers can't see or override it. */
export function isSupplied(parameter: Parameter, { headers = {}, auth, baseUrl }: ServiceSettings): boolean {
  if (parameter.in === 'path') return false;
  if (parameter.in === 'query') {
    const isInUrl = URL.parse(baseUrl)?.searchParams.has(parameter.name) === true;
    return isInUrl || (auth?.type === 'query' && auth.name === parameter.name);
  }
  const header = parameter.in === 'cookie' ? 'cookie' : parameter.name.toLowerCase();
  const supplied = [...Object.keys(headers), ...(auth?.type === 'header' ? [auth.name] : [])];
  return (
    IGNORED_HEADER.test(header) ||
    RESERVED_HEADER.test(header) ||
    supplied.some((name) => name.toLowerCase() === header)
  );
}

/**
 * Returns a test for parameters that duplicate the gateway's credential, such as Slack's `token`. These become optional
 * instead of hidden, because they may also mean a different token, such as a token to revoke.
 */
export function credentialTest({ apiKey, auth, oauth, headers = {} }: ServiceSettings): (name: string) => boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/^x-|[^a-z\d]/g, '');
  const sent = [...Object.keys(headers), ...(auth && 'name' in auth ? [auth.name] : [])].map(plain);
  const signsIn =
    Boolean(apiKey || auth || oauth) || sent.some((name) => name === 'authorization' || CREDENTIAL.test(name));
  return (name) => sent.includes(plain(name)) || (signsIn && CREDENTIAL.test(plain(name)));
}

/** OAuth schemes count as bearer: `apiKey` is treated as an issued token, and the flow's URLs are never used. */
function kindOf({ type, scheme, name, in: place }: JsonObject): string {
  if (type === 'oauth2' || type === 'openIdConnect') return 'bearer';
  if (type !== 'apiKey') return stringOf(type === 'http' ? scheme : type).toLowerCase();
  return place === 'header' && stringOf(name).toLowerCase() === 'authorization' ? 'authorization' : stringOf(place);
}

/** Swagger 2.0 has no bearer scheme, so documents mention the key's prefix in the scheme's description. */
function describedPrefix(description: string): string {
  return /\bbearer\b/i.test(description) ? 'Bearer' : (/["'`](token)\b/i.exec(description)?.[1] ?? '');
}
