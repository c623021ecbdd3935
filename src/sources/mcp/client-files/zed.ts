import { isObject, type JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/names.js';
import { valueAt } from '../../../platform/config/document.js';
import { type ClientFile, type ClientFormat, entriesOf, workspaceOf } from './client.js';
import { literal, mapTexts } from './variables.js';

/** Zed's default profile, which is the only built-in profile that enables all servers' tools. */
const FULL_PROFILE = 'write';

/** Which tools are enabled. `others` applies to tools that aren't in `named`. */
interface Switches {
  readonly named: ReadonlyMap<string, boolean>;
  readonly others: boolean;
}

export function zed({ directory, content }: ClientFile): ClientFormat | undefined {
  if (!isObject(content.context_servers) || content.mcpServers) return undefined;
  return {
    homes: [['context_servers']],
    workspace: workspaceOf(directory, /[\\/]\.zed$/),
    shared: {},
    entry: (name, written) => ({ ...launchOf(written), ...filtersOf(name, content.agent) }),
  };
}

function launchOf(original: JsonObject): JsonObject {
  // Zed fills in no variables, so a `${…}` is meant for the program.
  const written = mapTexts(original, literal) as JsonObject;
  const { url, oauth } = written;
  // Older settings group the program's keys under `command`.
  const { path, command = path, args, env } = isObject(written.command) ? written.command : written;
  if (!command && !url) throw new Error('It is a Zed extension, which only Zed can start. Give it a `command`.');
  const client = isObject(oauth)
    ? { clientId: oauth.client_id, clientSecret: oauth.client_secret, ...oauth }
    : undefined;
  return { ...written, command, args, env, oauth: client };
}

/** A tool must be on in the agent's default profile, and not be denied by its permissions. */
function filtersOf(server: string, agent: unknown): JsonObject {
  const profile = String(valueAt(agent, ['default_profile']) ?? FULL_PROFILE);
  const layers = [profileSwitches(server, agent, profile), permissionSwitches(server, agent)];
  const named = [...new Set(layers.flatMap((layer) => [...layer.named.keys()]))];
  const isOn = (tool: string): boolean => layers.every((layer) => layer.named.get(tool) ?? layer.others);
  if (layers.every(({ others }) => others)) return { excludeTools: named.filter((tool) => !isOn(tool)) };
  if (!named.some(isOn)) {
    throw new Error(`Zed's profile ${quote(profile)} and its \`tool_permissions\` allow none of this server's tools.`);
  }
  return { includeTools: named.filter(isOn) };
}

function profileSwitches(server: string, agent: unknown, id: string): Switches {
  const profile = valueAt(agent, ['profiles', id]);
  const tools = entriesOf(valueAt(profile, ['context_servers', server, 'tools']));
  return {
    named: new Map(tools.map(([tool, isOn]) => [tool, isOn === true])),
    others: (valueAt(profile, ['enable_all_context_servers']) ?? id === FULL_PROFILE) === true,
  };
}

function permissionSwitches(server: string, agent: unknown): Switches {
  const prefix = `mcp:${server}:`;
  const fallback = valueAt(agent, ['tool_permissions', 'default']);
  const rules = entriesOf(valueAt(agent, ['tool_permissions', 'tools'])).filter(([key]) => key.startsWith(prefix));
  const allows = (rule: unknown): boolean => (valueAt(rule, ['default']) ?? fallback) !== 'deny';
  return {
    named: new Map(rules.map(([key, rule]) => [key.slice(prefix.length), allows(rule)])),
    others: fallback !== 'deny',
  };
}
