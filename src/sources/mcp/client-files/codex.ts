import { isObject, type JsonObject } from '../../../core/json.js';
import { valueAt } from '../../../platform/config/document.js';
import { type ClientFile, type ClientFormat, entriesOf, namesIn, workspaceOf } from './client.js';
import { literal, mapTexts } from './variables.js';

export function codex({ name, directory }: ClientFile): ClientFormat | undefined {
  if (!/\.toml$/i.test(name)) return undefined;
  return { homes: [['mcp_servers']], workspace: workspaceOf(directory, /[\\/]\.codex$/), shared: {}, entry };
}

function entry(_: string, original: JsonObject): JsonObject {
  // Codex fills in no variables, so a `${…}` is meant for the program.
  const written = mapTexts(original, literal) as JsonObject;
  const { tools, scopes, oauth_resource: resource, bearer_token_env_var: token, ...common } = written;
  if ((written.environment_id ?? written.experimental_environment ?? 'local') !== 'local') {
    throw new Error('It asks to run in another environment, and Toolyard would run it on this machine.');
  }
  const passedOn = [written.env_vars ?? []].flat().map((variable) => (isObject(variable) ? variable.name : variable));
  const oauth = isObject(written.oauth) ? written.oauth : undefined;
  const switchedOff = entriesOf(tools).filter(([, tool]) => valueAt(tool, ['enabled']) === false);
  return {
    ...common,
    env: Object.fromEntries([...references(passedOn.map((name) => [String(name), name])), ...entriesOf(written.env)]),
    headers: Object.fromEntries([
      ...entriesOf(written.http_headers ?? written.headers),
      ...references(entriesOf(written.env_http_headers)),
      ...(token ? [['Authorization', `Bearer \${env:${token}}`]] : []),
    ]),
    oauth:
      !token && (oauth || scopes || resource) ? { clientId: oauth?.client_id, scopes, resource, ...oauth } : undefined,
    includeTools: written.enabled_tools,
    excludeTools: [...namesIn(written.disabled_tools, 'disabled_tools'), ...switchedOff.map(([tool]) => tool)],
  };
}

/** Pairs each key with a reference to its variable. Like Codex, it skips variables that are unset or empty. */
function references(variables: [string, unknown][]): [string, string][] {
  return variables.filter(([, name]) => process.env[String(name)]).map(([key, name]) => [key, `\${env:${name}}`]);
}
