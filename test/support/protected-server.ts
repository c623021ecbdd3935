import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { listenOnLoopback } from './service-client.js';

/** An MCP server on the official SDK that checks each token with `provider`. Its tool `whoami` returns the user. */
export async function startNotes(issuer, provider) {
  const issued = [];
  provider.on('access_token.saved', (token) => issued.push(token));
  const server = createServer(async (request, response) => {
    if (request.url === '/about') {
      const about = { resource: url, authorization_servers: [issuer], scopes_supported: ['tools'] };
      return void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(about));
    }
    const token = await provider.AccessToken.find(request.headers.authorization?.slice('Bearer '.length) ?? '');
    if (token?.aud !== url)
      return void response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/about"` }).end();
    const notes = new McpServer({ name: 'notes', version: '1' });
    notes.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: token.accountId }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await notes.connect(transport);
    await transport.handleRequest(request, response);
  });
  const origin = `http://${await listenOnLoopback(server)}`;
  const url = `${origin}/mcp`;

  async function working(name) {
    const own = issued.filter(({ accountId }) => accountId === name);
    return (await Promise.all(own.map(({ jti }) => provider.AccessToken.find(jti)))).filter(Boolean);
  }
  async function revoke(name) {
    for (const { grantId } of await working(name))
      for (const kind of [provider.AccessToken, provider.RefreshToken]) await kind.revokeByGrantId(grantId);
  }
  return { url, working, revoke };
}
