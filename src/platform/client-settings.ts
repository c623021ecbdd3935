// The console's page uses this too, so it imports nothing of Node's.
import { shellQuote } from './shell.js';

/** The settings to paste into each MCP client. They never contain the key itself. */
export function clientSettings(
  gatewayUrl: string,
  needsKey: boolean,
): { client: string; where: string; text: string }[] {
  const url = `${gatewayUrl}/mcp`;
  const headers = needsKey ? { Authorization: 'Bearer ${env:TOOLYARD_KEY}' } : undefined;
  const header = needsKey ? ' \\\n  --header "Authorization: Bearer $TOOLYARD_KEY"' : '';
  const pretty = (value: object): string => JSON.stringify(value, null, 2);
  // Claude Desktop's file supports only stdio servers, so mcp-remote bridges it to HTTP.
  const bridge = {
    command: 'npx',
    args: [
      '-y',
      // The version is pinned because this package receives the user's key.
      'mcp-remote@0.18.3',
      url,
      ...(url.startsWith('http:') ? ['--allow-http'] : []),
      // On Windows, an argument with a space is split.
      ...(needsKey ? ['--header', 'Authorization:${AUTHORIZATION}'] : []),
    ],
    env: needsKey ? { AUTHORIZATION: 'Bearer YOUR_KEY' } : undefined,
  };
  return [
    {
      client: 'Claude Code',
      where: 'Run in a terminal',
      text: `claude mcp add --transport http toolyard \\\n  ${shellQuote(url)}${header}`,
    },
    { client: 'Cursor', where: '.cursor/mcp.json', text: pretty({ mcpServers: { toolyard: { url, headers } } }) },
    {
      client: 'VS Code',
      where: '.vscode/mcp.json',
      text: pretty({ servers: { toolyard: { type: 'http', url, headers } } }),
    },
    {
      client: 'Claude Desktop',
      where: `claude_desktop_config.json${needsKey ? ', with the key in place of YOUR_KEY' : ''}`,
      text: pretty({ mcpServers: { toolyard: bridge } }),
    },
  ];
}
