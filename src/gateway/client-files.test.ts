// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the files' own references
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeProject } from '../../test/support/cli.js';
import { Redactor } from '../core/redaction/redactor.js';
import { ConfigError, readConfigDocument } from '../platform/config/document.js';
import { resolveReferences } from '../platform/config/references.js';
import { literal } from '../sources/mcp/client-files/variables.js';
import { registerServerSecrets } from '../sources/mcp/plugin.js';
import { BUILT_IN } from './built-in.js';
import { readConfiguration } from './configuration.js';

async function readAt(file) {
  const redactor = new Redactor();
  const read = await readConfiguration(await readConfigDocument(file), {
    plugins: BUILT_IN,
    redactor,
    dependsOn: () => {},
  });
  for (const server of Object.values(read.settings.mcpServers)) registerServerSecrets(server, redactor);
  return { ...read, servers: read.settings.mcpServers, disabled: Object.fromEntries(read.disabled), redactor };
}

async function read(name, content, others = {}) {
  const directory = makeProject({ [name]: JSON.stringify(content, null, 1), ...others });
  return { directory, ...(await readAt(join(directory, name))) };
}

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

const url = 'http://127.0.0.1:9/mcp';

test("each client's spelling gives the same settings", async () => {
  const { servers, disabled, doubts } = await read('mcp.json', {
    globalShortcut: '',
    preferences: { menuBarEnabled: false },
    mcpServers: {
      'Claude Desktop': { command: 'npx', args: ['remote', 'Key:${KEY}', '${1%.md}'], env: { KEY: 'k', PORT: 80 } },
      claudeCode: { type: 'http', url, oauth: { clientId: 'a', callbackPort: 8080, scopes: 'read write' } },
      cursor: { url, auth: { CLIENT_ID: 'a', CLIENT_SECRET: 'b', scopes: ['read'] } },
      line: { command: 'npx -y server' },
      windsurf: { serverUrl: url, disabledTools: ['drop'] },
      cline: { type: 'streamableHttp', url, disabled: false, autoApprove: [], timeout: 60 },
      old: { transportType: 'sse', url },
      gemini: { httpUrl: url, includeTools: ['a', 'b'], excludeTools: ['b'] },
      copilot: { type: 'local', command: 'x', tools: [] },
      pinned: { url, oauth: { authServerMetadataUrl: 'http://127.0.0.1:9/realm/.well-known/openid-configuration' } },
      off: { command: '${UNSET_VARIABLE}', disabled: true },
    },
  });
  expect([disabled, doubts, servers.off]).toEqual([{}, [], undefined]);
  expect(servers).toMatchObject({
    'Claude Desktop': { args: ['remote', 'Key:${KEY}', '${1%.md}'], env: { KEY: 'k', PORT: '80' } },
    claudeCode: {
      transport: 'http',
      oauth: { clientId: 'a', callbackPort: 8080, callbackHost: 'localhost', scopes: ['read', 'write'] },
    },
    cursor: { oauth: { clientId: 'a', clientSecret: 'b', scopes: ['read'] } },
    line: { command: 'npx', args: ['-y', 'server'] },
    windsurf: { url, exclude: ['drop'] },
    cline: { transport: 'http' },
    old: { transport: 'sse' },
    gemini: { url, include: ['a', 'b'], exclude: ['b'] },
    copilot: { exclude: ['*'] },
    pinned: { oauth: { issuer: 'http://127.0.0.1:9/realm' } },
  });
});

test("VS Code's variables, inputs and envFile are filled in, and credentials are hidden", async () => {
  setVariables({ TOOLYARD_INPUT_API_KEY: 'typed-${HOME}' });
  const args = ['${workspaceFolder}${/}a', '${userHome}', '${input:region}'];
  const env = { API_KEY: '${input:api-key}', B: 'own', C: null, AUTH_ENABLED: 'true' };
  const { servers, directory, redactor } = await read(
    '.vscode/mcp.json',
    {
      inputs: [{ id: 'region', default: 'eu' }],
      servers: { a: { type: 'stdio', command: 'x', args, env, envFile: '.env' } },
    },
    { '.env': '\ufeffB=file\r\n# note\r\n  \r\nA="one two"\r\n' },
  );
  expect(servers.a).toMatchObject({
    cwd: directory,
    args: [join(directory, 'a'), homedir(), 'eu'],
    env: { API_KEY: 'typed-${HOME}', A: 'one two', B: 'own' },
  });
  expect(redactor.text('typed-${HOME} true')).toBe('[redacted] true');
});

test('numbers stay as typed where an entry is translated, in a file as Windows saves it', async () => {
  const text = `\ufeff{ // Mine
\t"inputs": [{ "id": "v", "default": 2.50 }],
\t"servers": {
\t\t"line": { "command": "npx -y", "args": [3, 1.10, "\${input:v}",], },
\t\t"toolyard": { "command": "x", "env": { "ID": 12345678901234567890, "ON": true } },
\t\t"cursor": { "url": "${url}", "auth": { "CLIENT_ID": 1234567890.1234567890 } },
\t},
}`.replaceAll('\n', '\r\n');
  const directory = makeProject({ 'Mes données/mcp.json': text });
  expect((await readAt(join(directory, 'Mes données/mcp.json'))).servers).toMatchObject({
    line: { args: ['-y', '3', '1.10', '2.50'] },
    'toolyard-upstream': { env: { ID: '12345678901234567890', ON: 'true' } },
    cursor: { oauth: { clientId: '1234567890.1234567890' } },
  });
});

test('any file gives settings, or a mistake with its place', async () => {
  const directory = makeProject({});
  const word = fc.constantFrom(
    ...'command args env url oauth auth scopes cwd type tools exclude disabled envFile x __proto__ toString'.split(' '),
    ...['', 'npx -y', 'stdio', url, '${', '${input:a}', '${file:}', '${caller.id}', '\0'],
  );
  const value = fc.anything({ key: word, values: [word, fc.double(), fc.boolean(), fc.constant(null)], maxDepth: 2 });
  const entry = fc.dictionary(word, value, { maxKeys: 4 });
  const slip = fc.constantFrom('', '', '', ...'{}[]:,"*&!#?\\\n\t', '<<: ', '&a ', '*a');
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom('mcp.json', 'toolyard.yaml'),
      entry,
      slip,
      fc.nat(),
      async (name, a, typed, at) => {
        const text = JSON.stringify({ mcpServers: { a: { command: 'x', ...a } } }, null, 1);
        const file = join(directory, name);
        writeFileSync(file, text.slice(0, at % text.length) + typed + text.slice(at % text.length));
        await readAt(file).catch((thrown) => expect(thrown).toBeInstanceOf(ConfigError));
      },
    ),
  );
});

test('an unusable entry disables itself alone', async () => {
  const { servers, disabled, doubts } = await read('mcp.json', {
    servers: {
      good: { command: 'x', exlude: ['drop'] },
      unset: { command: 'x', env: { A: '${env:UNSET_VARIABLE}' } },
      asks: { command: 'x', args: ['${input:token}'] },
      empty: {},
      socket: { type: 'ws', url },
      text: 'npx',
      unsure: { command: 'x', enabled: 'no' },
      nameless: { command: 'x', env: { '': 'a' } },
    },
  });
  expect(Object.keys(servers)).toEqual(['good']);
  expect(doubts).toEqual(['The key "exlude" is ignored. Did you mean "exclude"?']);
  expect(disabled).toEqual({
    unset: expect.stringContaining('UNSET_VARIABLE is not set'),
    asks: expect.stringContaining('TOOLYARD_INPUT_TOKEN'),
    empty: expect.stringContaining('`command` or a `url`'),
    socket: expect.stringContaining('"ws"'),
    unsure: expect.stringContaining('true or false'),
    nameless: expect.stringContaining('no name'),
    text: expect.stringContaining('expected object'),
  });
});

test('in toolyard.yaml a pasted entry works, but a typo is reported', async () => {
  const pasted = { a: { type: 'sse', url, autoApprove: [] }, b: { command: '${UNSET_VARIABLE}' } };
  const { servers, disabled } = await read('toolyard.yaml', { mcpServers: pasted });
  expect([servers.a.transport, Object.keys(disabled)]).toEqual(['sse', ['b']]);
  await expect(read('toolyard.yaml', { mcpServers: { a: { command: 'x', arsg: [] } } })).rejects.toThrow(
    /toolyard.yaml:5: mcpServers.a.arsg: .*Did you mean "args"/,
  );
  await expect(read('toolyard.json', { mcpServers: {}, prot: 1 })).rejects.toThrow('Did you mean "port"');
});

test('a gateway never starts itself', async () => {
  const { servers, directory } = await read('mcp.json', {
    mcpServers: {
      gateway: { command: 'npx', args: ['toolyard', 'stdio', '--config', '${workspaceFolder}/mcp.json'] },
      toolyard: { url },
      wrapped: { command: './gateway.sh' },
    },
  });
  expect(Object.keys(servers)).toEqual(['wrapped']);
  setVariables(servers.wrapped.env);
  await expect(readAt(join(directory, 'mcp.json'))).rejects.toThrow('started this one on the same file');
});

test('a filled-in value is never searched for references', () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom('$', '{', '}', '${', 'HOME') }), async (text) => {
      expect(await resolveReferences(literal(text), { directory: '.', problems: [] })).toBe(text);
    }),
  ));

test("Gemini CLI's variables are filled in as it fills them, and programs start in the project", async () => {
  setVariables({ TOKEN: 'from-${HOME}' });
  const env = { A: '$TOKEN', B: 'x${TOKEN}', C: '$FROM_FILE', D: '$UNSET_VARIABLE', E: '${UNSET_VARIABLE:-else}' };
  const args = ['$TOKEN', '$1 $UNSET_VARIABLE ${UNSET_VARIABLE}', '${workspaceFolder}'];
  const mcpServers = {
    a: { command: 'x', args, env },
    b: { command: 'x', cwd: 'sub' },
    c: { httpUrl: url, url: `${url}/old`, headers: { Key: 'Bearer $TOKEN' } },
  };
  const others = { '.gemini/.env': 'FROM_FILE=filed\nTOKEN=loses' };
  const { servers, directory, doubts } = await read('.gemini/settings.json', { mcpServers }, others);
  expect(servers).toMatchObject({
    a: {
      cwd: directory,
      args: ['from-${HOME}', args[1], directory],
      env: { A: 'from-${HOME}', B: 'xfrom-${HOME}', C: 'filed', D: '', E: 'else' },
    },
    b: { cwd: join(directory, 'sub') },
    c: { url, headers: { Key: 'Bearer from-${HOME}' } },
  });
  expect(doubts).toEqual([expect.stringContaining('UNSET_VARIABLE is not set')]);
  expect((await read('mcp.json', { mcpServers })).servers.b.cwd).toBe('sub');
  expect((await read('mcp.json', { mcpServers })).servers.c.headers.Key).toBe('Bearer $TOKEN');
});

test.each([
  [{ mcp: { excluded: ['B'] } }, ['a', 'c']],
  [{ mcp: { allowed: ['a', 'b'], excluded: ['b'] } }, ['a']],
  [{ mcp: { allowed: [] } }, ['a', 'b', 'c']],
  [{ mcp: { excluded: { b: true } } }, []],
  [{ allowMCPServers: ['a', 'b'], excludeMCPServers: ['a'] }, ['b']],
])("Gemini CLI's %j serves %j", async (lists, served) => {
  const { servers } = await read('copy.json', { ...lists, mcpServers: { a: { url }, b: { url }, c: { url } } });
  expect(Object.keys(servers)).toEqual(served);
});

test('what Gemini CLI has switched off elsewhere stays off', async () => {
  const { servers } = await read(
    '.gemini/settings.json',
    {
      tools: { exclude: ['mcp_a_drop', 'wipe'] },
      mcpServers: { a: { url, includeTools: ['find(query)'], excludeTools: ['own'] }, Off: { url } },
    },
    { '.gemini/mcp-server-enablement.json': '{ "off": { "enabled": false } }' },
  );
  expect(servers).toEqual({ a: expect.objectContaining({ include: ['find'], exclude: ['own', 'drop', 'wipe'] }) });
});

test("Codex's TOML is read, as Windows saves it", async () => {
  setVariables({ TOKEN: 'token', REGION: 'eu' });
  const text = `\ufeffmodel = "any"
[tools]
web_search = true
[mcp_servers.docs]
command = "sh"
args = ["-c", 'run \${HOME}']
env = { A = "1" }
env_vars = ["TOKEN", { name = "REGION" }, "UNSET_VARIABLE"]
enabled_tools = ["find", "drop"]
disabled_tools = ["drop"]
tools.find.approval_mode = "approve"
[mcp_servers.web]
url = "${url}"
bearer_token_env_var = "TOKEN"
http_headers = { Team = "a" }
env_http_headers = { Region = "REGION", None = "UNSET_VARIABLE" }
enabled_tools = []
[mcp_servers]
login = { url = "${url}", scopes = ["read"], oauth_resource = "api://a", oauth.client_id = "app" }
off = { command = "x", enabled = false }
far = { command = "x", experimental_environment = "remote" }
`.replaceAll('\n', '\r\n');
  const directory = makeProject({ '.codex/config.toml': text, 'bad.toml': 'a = 1\nkey = "secret' });
  const { servers, disabled, doubts } = await readAt(join(directory, '.codex/config.toml'));
  expect([Object.keys(servers), Object.keys(disabled), doubts]).toEqual([['docs', 'web', 'login'], ['far'], []]);
  expect(servers).toMatchObject({
    docs: { args: ['-c', 'run ${HOME}'], cwd: directory, include: ['find', 'drop'], exclude: ['drop'] },
    web: { exclude: ['*'] },
    login: { oauth: { clientId: 'app', scopes: ['read'], resource: 'api://a' } },
  });
  expect(servers.docs.env).toEqual({ A: '1', TOKEN: 'token', REGION: 'eu', TOOLYARD_LINEAGE: expect.any(String) });
  expect(servers.web.headers).toEqual({ Team: 'a', Region: 'eu', Authorization: 'Bearer token' });
  await expect(readAt(join(directory, 'bad.toml'))).rejects.toThrow(/bad.toml:2: (?!.*secret)/s);
});

test("Toolyard's own `oauth` keys are kept in each client's file", async () => {
  const oauth = { perCaller: true, issuer: 'http://127.0.0.1:9/realm' };
  const { servers } = await read('mcp.json', {
    auth: { keys: { ann: { key: 'key-of-ann-0123456789' } } },
    mcpServers: { plain: { url, oauth }, cursor: { url, oauth, auth: { CLIENT_ID: 'app' } } },
  });
  expect(servers).toMatchObject({ plain: { oauth }, cursor: { oauth: { ...oauth, clientId: 'app' } } });

  const { issuer } = oauth;
  const expected = { web: { oauth: { issuer, clientId: 'app' } } };
  const zed = await read('settings.json', { context_servers: { web: { url, oauth: { issuer, client_id: 'app' } } } });
  expect(zed.servers).toMatchObject(expected);
  const toml = `mcp_servers.web = { url = "${url}", oauth = { issuer = "${issuer}", client_id = "app" } }`;
  expect((await readAt(join(makeProject({ 'config.toml': toml }), 'config.toml'))).servers).toMatchObject(expected);
});

test("Zed's settings are read", async () => {
  const { servers, disabled, doubts, directory } = await read('.zed/settings.json', {
    search: { regex: true },
    context_servers: {
      flat: { source: 'custom', command: 'x', args: ['${HOME}'], env: null },
      nested: { command: { path: 'x', args: ['a'], env: { A: '1' } }, settings: {} },
      web: { url, headers: { A: '1' }, oauth: { client_id: 'app' }, exclude: ['drop'] },
      extension: { settings: {} },
      off: { enabled: false, settings: {} },
    },
  });
  expect([disabled, doubts]).toEqual([{ extension: expect.stringContaining('only Zed can start') }, []]);
  expect(servers).toMatchObject({
    flat: { args: ['${HOME}'], cwd: directory },
    nested: { command: 'x', args: ['a'], env: { A: '1' } },
    web: { headers: { A: '1' }, oauth: { clientId: 'app' }, exclude: ['drop'] },
  });
});

const zedProfile = { context_servers: { a: { tools: { find: true, drop: false } } } };
test.each([
  [{ profiles: { write: zedProfile } }, [undefined, ['drop']]],
  [{ default_profile: 'mine', profiles: { mine: zedProfile } }, [['find'], []]],
  [
    { tool_permissions: { tools: { 'mcp:a:drop': { default: 'deny' }, 'mcp:b:x': { default: 'deny' } } } },
    [undefined, ['drop']],
  ],
  [{ tool_permissions: { default: 'deny', tools: { 'mcp:a:find': { default: 'allow' } } } }, [['find'], []]],
  [{ default_profile: 'minimal' }, expect.stringContaining('allow none')],
])("Zed's agent limits tools with %j", async (agent, expected) => {
  const { servers, disabled } = await read('settings.json', { agent, context_servers: { a: { url } } });
  expect(disabled.a ?? [servers.a.include, servers.a.exclude]).toEqual(expected);
});

test("Claude Code's own file gives the user's servers, and those of the project that Toolyard starts in", async () => {
  const project = makeProject({ '.git/HEAD': '', 'src/a': '' });
  const content = {
    mcpServers: { user: { url }, both: { url }, off: { url } },
    projects: {
      [project]: { mcpServers: { both: { command: 'x' } }, disabledMcpServers: ['off'] },
      '/elsewhere': { mcpServers: { other: { url } } },
    },
  };
  const cwd = vi.spyOn(process, 'cwd');
  onTestFinished(() => cwd.mockRestore());
  for (const folder of [project, join(project, 'src')]) {
    cwd.mockReturnValue(folder);
    const { servers, doubts } = await read('.claude.json', content);
    expect([Object.keys(servers), servers.both.cwd, doubts]).toEqual([['user', 'both'], folder, []]);
  }
  cwd.mockReturnValue(makeProject({}));
  const { servers, doubts } = await read('.claude.json', content);
  expect([Object.keys(servers), doubts]).toEqual([['user', 'both', 'off'], [expect.stringContaining('no project at')]]);
});

test('a # in an envFile is read as VS Code reads it, and never guessed at for another client', async () => {
  const entries = { clear: { command: 'x', envFile: 'clear.env' }, joined: { command: 'x', envFile: 'joined.env' } };
  const files = {
    'clear.env': '## Note#1\nA="abc#def"\nB=abc # note#1\nC="abc"#note',
    'joined.env': "P=abc#def\nQ=it's#kept",
  };
  const vsCode = await read('.vscode/mcp.json', { servers: entries }, files);
  expect(vsCode.servers.joined.env).toMatchObject({ P: 'abc', Q: "it's#kept" });
  expect(vsCode.doubts).toEqual([expect.stringContaining('P ends at its #')]);
  const cursor = await read('.cursor/mcp.json', { mcpServers: entries }, files);
  expect(cursor.disabled).toEqual({ joined: expect.stringContaining('the # in P could be text') });
  for (const { servers } of [vsCode, cursor]) {
    expect(servers.clear.env).toMatchObject({ A: 'abc#def', B: 'abc', C: 'abc' });
  }
});
