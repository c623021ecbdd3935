import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { failWith, within } from '../../core/async.js';
import type { Entry } from '../../core/catalogue/entry.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { schemasOf } from '../../core/catalogue/tool.js';
import { type Definition, isPrompt, isResource, isTool } from '../../core/definitions.js';
import type { Hooks } from '../../core/hooks.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Host, Part } from '../../platform/plugin.js';
import { findModules } from './find.js';
import { exportedValues, ModuleLoader } from './loader.js';

/** A `close` that never ends must not hold up the shutdown, or every later reload. */
const CLOSE_SECONDS = 5;

/** Converts other kinds of export, such as connectors, into entries. */
export type Expand = (exports: unknown[], inventory: Inventory) => Entry[];

/** Loads what the modules export, and what they register as they load. */
export async function openModules(patterns: readonly string[], host: Host, expand: Expand): Promise<Part> {
  const loader = await ModuleLoader.create(host.dependsOn);
  const entries: (Entry | Definition)[] = [];
  const hooks: Hooks[] = [];
  const closers = new Map<unknown, string>();
  const exportingNothing: string[] = [];
  const files = await findModules(patterns, host);

  const take = (exported: JsonObject, file: string): void => {
    const values = exportedValues(exported);
    if (Object.keys(exported).length === 0) exportingNothing.push(file);
    // A `close` that takes arguments is an ordinary helper, such as for closing a ticket, and not a shutdown hook.
    if (typeof exported.close === 'function' && exported.close.length === 0) closers.set(exported.close, file);
    hooks.push(...([exported.hooks ?? []].flat() as Hooks[]));
    const definitions = values.filter(isDefinition);
    // Checked here, where the error can name the file.
    for (const tool of definitions.filter(isTool)) schemasOf(tool);
    entries.push(...definitions, ...expand(values, host.inventory));
    for (const { name } of values.filter(lacksHandler)) {
      host.log.warn(`${relative('.', file)}: ${name} is not served, since it has no \`handler\` function.`);
    }
  };
  const close = async (): Promise<void> => {
    for (const [closer, file] of [...closers].reverse()) {
      const closing = Promise.resolve().then(closer as () => unknown);
      await within(CLOSE_SECONDS * 1000, closing, failWith(`Still closing after ${CLOSE_SECONDS} s.`)).catch((cause) =>
        host.log.error(`${relative('.', file)}: \`close\` failed.`, cause),
      );
    }
  };

  const registered = await host.inventory
    .capture(() => loader.loadEach(files, take))
    .catch(async (failure) => {
      await close();
      throw failure;
    });
  if (registered.entries.length === 0) {
    for (const file of exportingNothing.filter((file) => /\bhandler\b/.test(readFileSync(file, 'utf8')))) {
      host.log.warn(`${relative('.', file)} exports nothing, so its tool is not served. Put \`export\` before it.`);
    }
  }
  return { entries: [...registered.entries, ...entries], hooks: [...registered.hooks, ...hooks], close };
}

function lacksHandler(value: unknown): value is JsonObject {
  // Agent SDKs name the handler `execute`.
  return isObject(value) && 'name' in value && ('inputSchema' in value || 'execute' in value) && !isTool(value);
}

/** A lone `export function handler` or `read` is a helper, not a definition. */
function isDefinition(value: unknown): value is Definition {
  if (!isObject(value)) return false;
  if (isTool(value)) return 'name' in value || 'inputSchema' in value;
  return 'name' in value && ((isResource(value) && 'uri' in value) || isPrompt(value));
}
