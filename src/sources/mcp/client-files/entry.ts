import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'dotenv';
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/names.js';
import { oauthSettings } from '../../../platform/accounts/settings.js';
import { readText } from '../../../platform/config/document.js';
import { booleanIn } from '../../../platform/config/mend.js';
import { mcpServerFields } from '../plugin.js';
import { type ClientScope, fillVariables, literal } from './variables.js';

/** A `#` with no space or closing quote before it. Some readers start a comment there, and others don't. */
const JOINED_HASH = /(?<=[^\s"'`])#/g;
/** VS Code ends a value at the first `#` that is outside quotes. */
const VS_CODE_VALUE = /^(?:[^#"'`]|(["'`]).*?(?:\1|$))*/;
/** These keys only affect a client's UI and timeouts. They are ignored in any file, so that entries can be pasted. */
const CLIENTS_OWN = ['autoApprove', 'alwaysAllow', 'timeout', 'description', 'dev', 'gallery', 'version'];

/** Client keys that are converted to Toolyard's keys. */
const TRANSLATED = [
  ...['type', 'transportType', 'serverUrl', 'httpUrl', 'auth', 'envFile', 'disabled', 'enabled', 'sandboxEnabled'],
  ...['tools', 'includeTools', 'excludeTools', 'disabledTools'],
];

/** The path that RFC 8414 adds to an issuer's URL to locate its metadata. */
const WELL_KNOWN = /\/\.well-known\/(?:oauth-authorization-server|openid-configuration)/;

export function isSwitchedOff(written: JsonObject): boolean {
  return switchOf(written, 'disabled') === true || switchOf(written, 'enabled') === false;
}

/** Converts one entry to Toolyard's format. Throws if the entry can't be used. */
export async function translateEntry(
  written: JsonObject,
  scope: ClientScope,
  dependsOn: (file: string) => void,
): Promise<JsonObject> {
  if (switchOf(written, 'sandboxEnabled')) {
    throw new Error("It asks for VS Code's sandbox, and Toolyard would run it without one.");
  }
  const { type, transportType, serverUrl, httpUrl, envFile } = written;
  const isKept = (key: string): boolean =>
    scope.isLenient ? Object.hasOwn(mcpServerFields, key) : !CLIENTS_OWN.includes(key) && !TRANSLATED.includes(key);
  const { args, ...kept } = Object.fromEntries(Object.entries(written).filter(([key]) => isKept(key)));
  const entry = fillVariables(
    { url: serverUrl ?? httpUrl, ...kept, ...filtersOf(written), oauth: oauthOf(written, scope), envFile },
    scope,
  ) as JsonObject;

  if (typeof entry.envFile === 'string') {
    const file = resolve(scope.workspace, entry.envFile);
    dependsOn(file);
    entry.env = { ...(await readEnvFile(file, scope)), ...(isObject(entry.env) && entry.env) };
  }
  entry.envFile = undefined;
  entry.args = fillVariables(args, scope, Object.keys(entry.env ?? {}));
  entry.transport = transportOf(entry.transport ?? type ?? transportType);
  if (scope.isLenient) splitCommand(entry, scope);
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}

function transportOf(type: unknown): 'http' | 'sse' | undefined {
  if (type === undefined || type === null || type === 'stdio' || type === 'local') return undefined;
  if (type === 'sse') return 'sse';
  if (/^(?:streamable[-_]?)?http$/i.test(String(type))) return 'http';
  throw new Error(`Its transport ${quote(String(type))} is not supported. Use stdio, http or sse.`);
}

/** Throws for a value that isn't a boolean, so that a typo can't leave a server enabled. */
function switchOf(written: JsonObject, key: string): boolean | undefined {
  const value = written[key] ?? undefined;
  const isOn = booleanIn(value);
  if (value !== undefined && isOn === undefined) throw new Error(`Its \`${key}\` must be true or false.`);
  return isOn;
}

/** Tools that the client hides from its model are also hidden from the gateway's callers. */
function filtersOf(written: JsonObject): JsonObject {
  const given = (...keys: string[]): unknown[] => keys.flatMap((key) => (written[key] == null ? [] : [written[key]]));
  const [allowed] = written.include == null ? given('includeTools', 'tools') : [];
  const denied = given('exclude', 'excludeTools', 'disabledTools');
  // In clients, an empty list allows no tools.
  if (Array.isArray(allowed) && allowed.length === 0) return { exclude: ['*'] };
  return { include: allowed ?? written.include, exclude: denied.length > 1 ? denied.flat() : denied[0] };
}

function oauthOf({ oauth, auth }: JsonObject, { isLenient }: ClientScope): unknown {
  // Cursor keeps its OAuth client under `auth`.
  const cursor = isObject(auth) && auth.CLIENT_ID ? auth : undefined;
  if (auth !== undefined && !cursor && !isLenient) throw new Error('It has `auth`. Sign in with `headers` or `oauth`.');
  const own = isLenient ? knownOAuthKeys(oauth) : oauth;
  if (!cursor) return own;
  const client = { clientId: cursor.CLIENT_ID, clientSecret: cursor.CLIENT_SECRET, scopes: cursor.scopes };
  return { ...client, ...(isObject(own) && own) };
}

/** The keys of a client's `oauth` that Toolyard has, with Claude Code's spellings converted. */
function knownOAuthKeys(oauth: unknown): JsonObject | undefined {
  if (!isObject(oauth)) return undefined;
  const { scopes, issuer, callbackPort, callbackHost, authServerMetadataUrl } = oauth;
  const converted = Object.entries({
    ...oauth,
    scopes: typeof scopes === 'string' ? scopes.match(/\S+/g) : scopes,
    issuer: issuer ?? (authServerMetadataUrl && String(authServerMetadataUrl).replace(WELL_KNOWN, '')),
    // Claude Code's OAuth clients are registered with a `localhost` redirect URI, which must match exactly.
    callbackHost: callbackHost ?? (callbackPort ? 'localhost' : undefined),
  });
  return Object.fromEntries(
    converted.filter(([key, value]) => value !== undefined && Object.hasOwn(oauthSettings.shape, key)),
  );
}

/** Cursor accepts a whole command line as `command`, so split it. A path that contains a space is not split. */
function splitCommand(entry: JsonObject, { workspace }: ClientScope): void {
  const { command, args = [] } = entry;
  if (typeof command !== 'string' || !Array.isArray(args) || !/^[\w.-]+ [^"'$]+$/.test(command)) return;
  if (existsSync(resolve(workspace, command))) return;
  const [program, ...words] = command.trim().split(/ +/);
  Object.assign(entry, { command: program, args: [...words, ...args] });
}

async function readEnvFile(file: string, { isVsCode, warn }: ClientScope): Promise<Record<string, string>> {
  const text = await readText(file).catch((cause) => {
    throw new Error(`Can't read its envFile: ${messageOf(cause)}`);
  });
  // Node 20's own parser loses the variable after a line of spaces.
  const variables = parse(text);
  for (const [name, masked] of Object.entries(parse(text.replace(JOINED_HASH, '\0')))) {
    const whole = masked.replaceAll('\0', '#');
    if (whole === variables[name]) continue;
    const advice = 'Put the value in quotes, or put a space before a comment.';
    if (!isVsCode) throw new Error(`In ${file}, the # in ${name} could be text or start a comment. ${advice}`);
    variables[name] = VS_CODE_VALUE.exec(whole)?.[0] ?? '';
    if (variables[name] !== whole) warn(`In ${file}, ${name} ends at its #, as it does in VS Code. ${advice}`);
  }
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, literal(value)]));
}
