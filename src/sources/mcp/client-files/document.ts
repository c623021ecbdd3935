import { hash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { OWN_SOURCE } from '../../../core/catalogue/entry.js';
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { didYouMean, quote } from '../../../core/names.js';
import { type ConfigDocument, type KeyPath, valueAt } from '../../../platform/config/document.js';
import { mcpServerFields } from '../plugin.js';
import { claudeCode } from './claude-code.js';
import { type ClientFile, type ClientFormat, entriesOf } from './client.js';
import { codex } from './codex.js';
import { isSwitchedOff, translateEntry } from './entry.js';
import { gemini } from './gemini.js';
import { zed } from './zed.js';

const LINEAGE = 'TOOLYARD_LINEAGE';
/** Where servers are listed: by most clients, in VS Code's mcp.json, and in VS Code's settings.json. */
const HOMES = [['mcpServers'], ['servers'], ['mcp', 'servers']];

export interface Translation {
  readonly document: ConfigDocument;
  readonly isClientFile: boolean;
  /** Every server in the file, including disabled servers. */
  readonly names: readonly string[];
  /** The entries that were left out, each with the reason. */
  readonly unusable: ReadonlyMap<string, string>;
  /** Warnings, such as for ignored keys that look like typos. */
  readonly doubts: readonly string[];
}

/**
 * Converts a document's MCP servers to Toolyard's format. For a client file, other keys are dropped unless in
 * `ownKeys`.
 */
export async function translateServers(
  document: ConfigDocument,
  ownKeys: readonly string[],
  dependsOn: (file: string) => void,
): Promise<Translation> {
  const { name, directory, value, asTyped = value, lineOf } = document;
  const unusable = new Map<string, string>();
  const doubts = new Set<string>();
  const untouched = { document, isClientFile: false, names: [], unusable, doubts: [] };
  if (!isObject(value)) return untouched;

  const isClientFile = /\.(?:jsonc?|toml)$/i.test(name) && !/^toolyard\./i.test(basename(name));
  const warn = (doubt: string): void => void doubts.add(doubt);
  const source = { name: basename(name), directory, content: value, dependsOn, warn };
  const client = isClientFile ? await clientOf(source) : commonClient(source, HOMES.slice(0, 1));
  if (!client) return untouched;

  const { homes, workspace, shared = value } = client;
  const file = join(directory, basename(name));
  const lineage = lineageFor(file);
  const [home = []] = homes;
  const inputs = [valueAt(asTyped, [...home.slice(0, -1), 'inputs'])].flat().filter(isObject);
  const isVsCode = home.at(-1) === 'servers' || basename(directory) === '.vscode';
  const scope = { workspace, inputs, isLenient: isClientFile, isVsCode, warn };
  if (isClientFile) typosIn(shared, ownKeys).forEach(warn);

  const paths = new Map<string, KeyPath>();
  for (const place of homes) for (const [key] of entriesOf(valueAt(value, place))) paths.set(key, [...place, key]);
  const servers: [string, unknown][] = [];
  for (const [key, path] of paths) {
    const server = key === OWN_SOURCE ? `${key}-upstream` : key;
    // Use the values as typed, because their original spelling can't be looked up after the entry has moved.
    const original = valueAt(asTyped, path);
    try {
      if (client.blocks?.(key)) continue;
      if (!isObject(original)) servers.push([server, original]);
      else if (!isSwitchedOff(original)) {
        const written = client.entry?.(key, original) ?? original;
        const entry = await translateEntry(written, scope, dependsOn);
        if (isThisGateway(key, entry, file, workspace)) continue;
        if (isClientFile) typosIn(written, Object.keys(mcpServerFields)).forEach(warn);
        servers.push([server, entry.command ? asChild(entry, lineage, workspace, directory) : entry]);
      }
    } catch (failure) {
      unusable.set(server, `${path.join('.')}: ${messageOf(failure)}`);
    }
  }

  const kept = Object.entries(shared).filter(([key]) => !isClientFile || ownKeys.includes(key));
  const mcpServers = Object.fromEntries(servers);
  const asWritten = ([first, key, ...rest]: KeyPath): KeyPath | undefined => {
    const entry = first === 'mcpServers' ? paths.get(String(key)) : undefined;
    return entry && [...entry, ...rest];
  };
  return {
    document: {
      ...document,
      value: { ...Object.fromEntries(kept), mcpServers },
      asTyped: { ...(asTyped as JsonObject), mcpServers },
      lineOf: (path) => lineOf?.(asWritten(path) ?? path),
    },
    isClientFile,
    names: [...paths.keys()],
    unusable,
    doubts: [...doubts],
  };
}

async function clientOf(file: ClientFile): Promise<ClientFormat | undefined> {
  return codex(file) ?? zed(file) ?? (await gemini(file)) ?? claudeCode(file) ?? commonClient(file, HOMES);
}

/** The format of most clients, which have no relevant settings outside their list of servers. */
function commonClient({ directory, content }: ClientFile, homes: readonly KeyPath[]): ClientFormat | undefined {
  const home = homes.find((path) => isObject(valueAt(content, path)));
  const workspace = /^\.(?:vscode|cursor)$/.test(basename(directory)) ? dirname(directory) : directory;
  return home && { homes: [home], workspace };
}

function asChild(entry: JsonObject, lineage: JsonObject, workspace: string, directory: string): JsonObject {
  const { env, cwd } = entry;
  const isRelative = !cwd || (typeof cwd === 'string' && !cwd.startsWith('$'));
  return {
    ...entry,
    env: isObject(env) || !env ? { ...(env as JsonObject), ...lineage } : env,
    // A client starts its servers in the workspace, which need not be the file's folder.
    ...(workspace !== directory && isRelative && { cwd: resolve(workspace, String(cwd ?? '')) }),
  };
}

function typosIn(written: JsonObject, known: readonly string[]): string[] {
  return Object.keys(written).flatMap((key) => {
    // These are real keys of clients, though they look like typos of Toolyard's.
    if (known.includes(key) || /^(?:type|transportType|auth|dev|hooks|servers|tools)$/.test(key)) return [];
    const advice = didYouMean(key, known);
    return advice ? [`The key ${quote(key)} is ignored. ${advice}`] : [];
  });
}

/** Whether an entry is the gateway that reads `file`. Starting it would cause an endless chain of gateways. */
function isThisGateway(name: string, entry: JsonObject, file: string, workspace: string): boolean {
  const { url, args, cwd } = entry;
  if (typeof url === 'string') {
    return name.toLowerCase() === OWN_SOURCE && /^https?:\/\/(?:127\.0\.0\.1|localhost|\[::1\])[:/]/.test(url);
  }
  const words = Array.isArray(args) ? args.map((word) => String(word).replace(/^--config=/, '')) : [];
  const folder = resolve(workspace, typeof cwd === 'string' ? cwd : '.');
  return words.includes('stdio') && words.some((word) => realPath(resolve(folder, word)) === realPath(file));
}

/** Returns the variable that tells a child which files its ancestors serve. Throws if an ancestor serves `file`. */
function lineageFor(file: string): Record<string, string> {
  const ancestors = process.env[LINEAGE]?.split(',') ?? [];
  const mark = hash('sha256', realPath(file)).slice(0, 12);
  if (ancestors.includes(mark)) {
    throw new Error(`A gateway that serves ${file} started this one on the same file. Disable that entry.`);
  }
  return { [LINEAGE]: [...ancestors, mark].join(',') };
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
