// Chooses the base URL. The origin always comes from the user's settings or local file, never from a download.
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import type { ApiDocument } from './document.js';
import type { Endpoint } from './endpoints.js';
import { PATH_VARIABLE } from './operation.js';
import type { OpenApiSettings } from './plugin.js';
import { listOf, objectOf, stringOf, textOf } from './values.js';

export function isUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

export function baseUrlOf(
  { root, isSwagger }: ApiDocument,
  endpoint: Endpoint,
  { spec, baseUrl }: OpenApiSettings,
): string {
  const servers = isSwagger ? swaggerServers(root, spec) : serversOf(root, endpoint);
  if (baseUrl) {
    // If the document gives only a path and `baseUrl` gives only a host, combine them.
    const [path = ''] = servers;
    const lacksPath = new URL(baseUrl).pathname === '/' && /^\/(?![/\\])/.test(path);
    return lacksPath ? withPath(baseUrl, path) : baseUrl;
  }
  if (!isUrl(spec)) {
    const server = servers.find((url) => isUrl(url) && URL.canParse(url) && !url.includes('{'));
    if (server) return server;
    throw new Error('The document gives no full address for its server. Set `baseUrl`.');
  }
  const { origin } = new URL(spec);
  const own = servers.find((url) => URL.canParse(url, spec) && new URL(url, spec).origin === origin);
  if (own !== undefined) return origin + new URL(own, spec).pathname;
  throw new Error(
    `The document's server, ${quote(servers[0] ?? '')}, is not where the document came from. If you trust it, set it as \`baseUrl\`.`,
  );
}

/** Keeps the user name, password and query of `baseUrl`, which may be its credentials. */
function withPath(baseUrl: string, path: string): string {
  // Concatenated instead of resolved, so that no path can change the host.
  const url = new URL(new URL('/', baseUrl).href + path.slice(1));
  url.search = [url.search, new URL(baseUrl).search]
    .map((query) => query.slice(1))
    .filter(Boolean)
    .join('&');
  return url.href;
}

function serversOf(document: JsonObject, { operation, pathItem }: Endpoint): string[] {
  const servers = [operation, pathItem, document].map((level) => listOf(level.servers)).find((list) => list.length > 0);
  return (servers ?? [{ url: '/' }])
    .map(objectOf)
    .map(({ url, variables }) =>
      stringOf(url ?? '/').replace(PATH_VARIABLE, (whole, name) =>
        stringOf(objectOf(objectOf(variables)[name]).default ?? whole),
      ),
    );
}

function swaggerServers({ host, basePath, schemes }: JsonObject, spec: string): string[] {
  const path = (textOf(basePath) ?? '').replace(/^\/*/, '/');
  if (!textOf(host)) return [path];
  if (isUrl(spec)) return [`${new URL(spec).protocol}//${host}${path}`];
  const isPlain = listOf(schemes).includes('http') && !listOf(schemes).includes('https');
  return [`${isPlain ? 'http' : 'https'}://${host}${path}`];
}
