import { basename, dirname, join, resolve } from 'node:path';
import { OWN_SOURCE } from '../../../core/catalogue/catalogue.js';
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { didYouMean, quote } from '../../../core/names.js';
import { type ConfigDocument, valueAt } from '../../../platform/config/document.js';
import { mcpServerFields } from '../settings.js';
import { isSwitchedOff, translateEntry } from './entry.js';
import { isThisGateway, lineageFor } from './recursion.js';

/** Where clients keep their servers: most, VS Code's mcp.json, and its settings.json. */
const HOMES = [['mcpServers'], ['servers'], ['mcp', 'servers']];

export interface Translation {
  readonly document: ConfigDocument;
  readonly isClientFile: boolean;
  /** The entries that were left out, each with the reason. */
  readonly unusable: ReadonlyMap<string, string>;
  /** Keys that were passed over, but look like slips. */
  readonly doubts: readonly string[];
}

/** A document with its MCP servers in Toolyard's own words. Of a client's file, only `ownKeys` are kept. */
export async function translateServers(
  document: ConfigDocument,
  ownKeys: readonly string[],
  dependsOn: (file: string) => void,
): Promise<Translation> {
  const { name, directory, value, asTyped = value, lineOf } = document;
  const mayBeClients = /\.jsonc?$/i.test(name) && !/^toolyard\./i.test(basename(name));
  const home = HOMES.slice(0, mayBeClients ? undefined : 1).find((path) => isObject(valueAt(value, path)));
  const unusable = new Map<string, string>();
  if (!home || !isObject(value)) return { document, isClientFile: false, unusable, doubts: [] };

  const file = join(directory, basename(name));
  const lineage = lineageFor(file);
  const workspace = /^\.(?:vscode|cursor)$/.test(basename(directory)) ? dirname(directory) : directory;
  const inputs = [valueAt(asTyped, [...home.slice(0, -1), 'inputs'])].flat().filter(isObject);
  const scope = { workspace, inputs, isLenient: mayBeClients };
  const doubts = mayBeClients ? slipsIn(value, ownKeys) : [];
  const servers: [string, unknown][] = [];

  // Read as typed, because a value's spelling can't be looked up once it has moved.
  for (const [key, written] of Object.entries(valueAt(asTyped, home) as JsonObject)) {
    const server = key === OWN_SOURCE ? `${key}-upstream` : key;
    if (!isObject(written)) servers.push([server, written]);
    else {
      try {
        if (isSwitchedOff(written)) continue;
        const entry = await translateEntry(written, scope, dependsOn);
        if (isThisGateway(key, entry, file, workspace)) continue;
        if (mayBeClients) doubts.push(...slipsIn(written, Object.keys(mcpServerFields)));
        servers.push([server, entry.command ? asChild(entry, lineage, workspace, directory) : entry]);
      } catch (failure) {
        unusable.set(server, `${[...home, key].join('.')}: ${messageOf(failure)}`);
      }
    }
  }

  const kept = Object.entries(value).filter(([key]) => !mayBeClients || ownKeys.includes(key));
  const mcpServers = Object.fromEntries(servers);
  return {
    document: {
      ...document,
      value: { ...Object.fromEntries(kept), mcpServers },
      asTyped: { ...(asTyped as JsonObject), mcpServers },
      lineOf: (path) => lineOf?.(path[0] === 'mcpServers' ? [...home, ...path.slice(1)] : path),
    },
    isClientFile: mayBeClients,
    unusable,
    doubts,
  };
}

function asChild(entry: JsonObject, lineage: JsonObject, workspace: string, directory: string): JsonObject {
  const { env, cwd } = entry;
  const isRelative = !cwd || (typeof cwd === 'string' && !cwd.startsWith('$'));
  return {
    ...entry,
    env: isObject(env) || !env ? { ...(env as JsonObject), ...lineage } : env,
    // An editor starts its servers in the workspace, one folder above the file.
    ...(workspace !== directory && isRelative && { cwd: resolve(workspace, String(cwd ?? '')) }),
  };
}

function slipsIn(written: JsonObject, known: readonly string[]): string[] {
  return Object.keys(written).flatMap((key) => {
    // Real keys of clients that are as close to one of Toolyard's as a slip is.
    if (known.includes(key) || /^(?:type|transportType|auth|dev|hooks|servers|tools)$/.test(key)) return [];
    const advice = didYouMean(key, known);
    return advice ? [`The key ${quote(key)} is passed over. ${advice}`] : [];
  });
}
