import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { schemasOf } from '../../core/catalogue/tool.js';
import { type Definition, isPrompt, isResource, isTool } from '../../core/definitions.js';
import type { Hooks } from '../../core/hooks.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Source } from '../../core/ports/source.js';
import { failWith, within } from '../../core/within.js';
import { describeFailure, folderOfMissingImport } from './failure.js';
import { findModules, type SearchPlace } from './find.js';
import { ModuleLoader } from './loader.js';

/** A top-level `await` that never ends must not hold up the start, or every later reload. */
const LOAD_SECONDS = 60;

export interface ModuleHost extends SearchPlace {
  readonly inventory: Inventory;
  /** What a module gets when it imports `toolyard`. */
  readonly runningPackage: object;
  /** The definitions that other kinds of export, such as connectors, stand for. */
  expand(exports: unknown[]): Definition[];
}

/** Loads what the modules export, and what they register as they load. */
export async function openModules(patterns: readonly string[], host: ModuleHost): Promise<Source> {
  const visited = new Set<string>();
  const visit = (file: string): void => {
    visited.add(file);
    host.dependsOn(file);
  };
  const loader = new ModuleLoader(host.runningPackage, visit);
  const definitions: Definition[] = [];
  const hooks: Hooks[] = [];
  const files = await findModules(patterns, host);
  const exportingNothing: string[] = [];

  const loadAll = async (): Promise<void> => {
    for (const file of files) {
      visit(file);
      try {
        const exported = await within(
          LOAD_SECONDS * 1000,
          loader.load(file),
          failWith(`Still loading after ${LOAD_SECONDS} s.`),
        );
        const values = exportedValues(exported);
        if (Object.keys(exported).length === 0) exportingNothing.push(file);
        hooks.push(...([exported.hooks ?? []].flat() as Hooks[]));
        // Checked here, where the error can name the file.
        for (const tool of values.filter(isDefinition).filter(isTool)) schemasOf(tool);
        definitions.push(...values.filter(isDefinition), ...host.expand(values));
        for (const { name } of values.filter(lacksHandler)) {
          host.log.warn(`${relative('.', file)}: ${name} is not served, since it has no \`handler\` function.`);
        }
      } catch (cause) {
        const awaited = folderOfMissingImport(cause);
        if (awaited) host.dependsOn(awaited);
        throw new Error(`Can't load ${relative('.', file)}: ${describeFailure(cause, file, visited)}`, { cause });
      }
    }
  };
  const registered = await host.inventory.capture(loadAll).finally(() => loader.finish());
  if (registered.definitions.length === 0) {
    for (const file of exportingNothing.filter((file) => /\bhandler\b/.test(readFileSync(file, 'utf8')))) {
      host.log.warn(`${relative('.', file)} exports nothing, so its tool is not served. Put \`export\` before it.`);
    }
  }
  return { definitions: [...registered.definitions, ...definitions], hooks: [...(registered.hooks ?? []), ...hooks] };
}

/** `export default { a, b }` offers its members, as `module.exports = { a, b }` does. */
function exportedValues(exported: JsonObject): unknown[] {
  const groups = [exported, exported.default].filter(isObject);
  return [...new Set([exported, ...groups.flatMap((group) => Object.values(group))].flat())];
}

function lacksHandler(value: unknown): value is JsonObject {
  // `execute` is what the agent SDKs call it.
  return isObject(value) && 'name' in value && ('inputSchema' in value || 'execute' in value) && !isTool(value);
}

/** A lone `export function handler` or `read` is a helper, not a definition. */
function isDefinition(value: unknown): value is Definition {
  if (!isObject(value)) return false;
  if (isTool(value)) return 'name' in value || 'inputSchema' in value;
  return 'name' in value && ((isResource(value) && 'uri' in value) || isPrompt(value));
}
