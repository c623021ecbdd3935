// Finds the resource for a URI, and the URI by which a client reaches a source's resource.

import { resourceSubject } from '../access/subjects.js';
import type { ResourceAddress } from '../definitions.js';
import type { Catalogue, Resource } from './catalogue.js';

// A resource keeps its own URI, unless that URI would resolve to another source or to nothing. It then gets an alias
// that names its source. The alias of an MCP Apps view keeps the `ui:` scheme, because clients recognize views by it.
const ALIAS = /^(?:toolyard:\/\/|ui:\/\/toolyard\/)([^/]+)\/(.+)$/s;

/** A fixed address wins over a template, and an earlier template over a later one. */
export function findResource(
  catalogue: Catalogue,
  uri: string,
): { resource: Resource; address: ResourceAddress } | undefined {
  const alias = catalogue.source === undefined ? readAlias(uri) : undefined;
  const aliased = alias && findResource(catalogue.alone(alias.source), alias.uri);
  if (aliased) return aliased;
  const fixed = catalogue.resources.get(uri);
  if (fixed && !fixed.matchTemplate) return { resource: fixed, address: { uri, params: {} } };
  for (const [key, resource] of catalogue.derive(templatesOf)) {
    const params = key === resource.original.uri ? resource.matchTemplate?.(uri) : undefined;
    if (!params) continue;
    // Roles are matched against the requested URI, not against its template.
    const grant = catalogue.policy?.grantFor(resourceSubject(resource.source, resource.entry, uri));
    return { resource: { ...resource, grant }, address: { uri, params } };
  }
  return undefined;
}

/** The address by which a client of `catalogue` reads what `source` calls `uri`. */
export function addressIn(catalogue: Catalogue, source: string, uri: string): string {
  const holder = catalogue.source ?? findResource(catalogue, uri)?.resource.source;
  // A client fetches a web address by itself.
  return holder === source || (holder === undefined && /^https?:/i.test(uri)) ? uri : aliasOf(source, uri);
}

export function aliasOf(source: string, uri: string): string {
  const name = source.replace(/[^\w.-]/g, (character) => `~${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${uri.startsWith('ui://') ? 'ui://toolyard/' : 'toolyard://'}${name}/${uri}`;
}

function readAlias(alias: string): { source: string; uri: string } | undefined {
  const [, name, uri] = ALIAS.exec(alias) ?? [];
  if (!name || !uri) return undefined;
  return { source: name.replace(/~([\da-f]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16))), uri };
}

/** A source's fallback comes last. */
function templatesOf({ resources }: Catalogue): [string, Resource][] {
  const rank = ([, { entry }]: [string, Resource]): number => Number(entry.match === 'fallback');
  return [...resources].filter(([, { matchTemplate }]) => matchTemplate).sort((a, b) => rank(a) - rank(b));
}
