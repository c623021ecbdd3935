import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { isObject, type JsonObject } from '../../../core/json.js';
import { readConfigDocument, readText, valueAt } from '../../../platform/config/document.js';
import { type ClientFile, type ClientFormat, namesIn, workspaceOf } from './client.js';
import { literal, mapTexts } from './variables.js';

const FOLDER = /[\\/]\.gemini$/;
const VARIABLE = /(?<!\$)\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-([^{}]*))?\})/g;
/** These are filled in later, as in any client's file. */
const EDITORS_VARIABLE = /^\$\{(?:workspace[A-Z]\w+|userHome|pathSeparator)\}$/;

/** Each list has a second, older name. */
const LISTS = {
  allowed: ['mcp.allowed', 'allowMCPServers'],
  excluded: ['mcp.excluded', 'excludeMCPServers'],
  excludedTools: ['tools.exclude', 'excludeTools'],
};

export async function gemini(file: ClientFile): Promise<ClientFormat | undefined> {
  const { directory, content, warn } = file;
  const at = (key: string): unknown => valueAt(content, key.split('.'));
  if (!FOLDER.test(directory) && !Object.values(LISTS).flat().some(at)) return undefined;

  const list = (name: keyof typeof LISTS): string[] => LISTS[name].flatMap((key) => namesIn(at(key), key));
  const workspace = workspaceOf(directory, FOLDER);
  const dotEnv = await readDotEnv([join(workspace, '.gemini'), workspace, directory], file);
  const switches = await readSwitches(file);
  if (at('tools.core')) warn("`tools.core` is ignored. To limit a server's tools, use its `includeTools`.");
  const { tools, ...others } = content;

  return {
    homes: [['mcpServers']],
    workspace,
    shared: isObject(tools) ? others : content,
    blocks: (name) =>
      // In Gemini CLI, an empty list of allowed servers allows every server.
      (list('allowed').length > 0 && !list('allowed').includes(name)) ||
      list('excluded').some((excluded) => idOf(excluded) === idOf(name)) ||
      valueAt(switches, [idOf(name), 'enabled']) === false,
    entry(name, { env, headers, ...written }) {
      const blank = (variable: string): string => {
        warn(`The environment variable ${variable} is not set, so "${name}" gets an empty string instead.`);
        return '';
      };
      const excluded = list('excludedTools').map((tool) => (tool === 'mcp_*' ? '*' : without(`mcp_${name}_`, tool)));
      return {
        ...(expand(written, dotEnv) as JsonObject),
        ...(written.httpUrl !== undefined && { url: expand(written.httpUrl, dotEnv) }),
        env: expand(env, dotEnv, blank),
        headers: expand(headers, dotEnv, blank),
        // A tool may be listed with its parameters, as in `search(query)`.
        includeTools: mapTexts(written.includeTools, (tool) => tool.replace(/\(.*/s, '')),
        excludeTools: [...namesIn(written.excludeTools, 'excludeTools'), ...excluded],
      };
    },
  };
}

/** Expands `$NAME` and `${NAME}`. An unset variable stays as written, unless `ifUnset` replaces it. */
function expand(value: unknown, dotEnv: Record<string, string>, ifUnset?: (name: string) => string): unknown {
  return mapTexts(value, (text) =>
    text.replace(VARIABLE, (whole, bare: string | undefined, braced: string, fallback: string | undefined) => {
      const name = bare ?? braced;
      if (typeof process.env[name] === 'string') return `\${env:${name}}`;
      const known = Object.hasOwn(dotEnv, name) ? dotEnv[name] : fallback;
      if (known === undefined && EDITORS_VARIABLE.test(whole)) return whole;
      return literal(known ?? ifUnset?.(name) ?? whole);
    }),
  );
}

/**
 * Gemini CLI loads the first `.env` file that it finds. Folders are skipped, as a Python virtualenv often has that
 * name.
 */
async function readDotEnv(folders: string[], { dependsOn }: ClientFile): Promise<Record<string, string>> {
  const path = folders.map((folder) => join(folder, '.env')).find((at) => existsSync(at) && statSync(at).isFile());
  if (!path) return {};
  dependsOn(path);
  return parseEnv(await readText(path));
}

/** What `gemini mcp disable` has written. */
async function readSwitches({ directory, dependsOn }: ClientFile): Promise<unknown> {
  const path = join(directory, 'mcp-server-enablement.json');
  if (!existsSync(path)) return undefined;
  dependsOn(path);
  return (await readConfigDocument(path)).value;
}

function idOf(name: string): string {
  return name.trim().toLowerCase();
}

function without(prefix: string, text: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}
