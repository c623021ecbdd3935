import { shellQuote } from '../../src/platform/shell';
import { curl, pretty } from '../format';
import type { Overview } from '../types';
import { Code, Copy } from '../ui/parts';

function snippets(gateway: Overview) {
  const url = `${gateway.url}/mcp`;
  const headers = gateway.needsKey ? { Authorization: 'Bearer ${env:TOOLYARD_KEY}' } : undefined;
  const header = gateway.needsKey ? ' \\\n  --header "Authorization: Bearer $TOOLYARD_KEY"' : '';
  return [
    {
      client: 'Claude Code',
      where: 'Run in a terminal',
      text: `claude mcp add --transport http toolyard \\\n  ${shellQuote(url)}${header}`,
    },
    { client: 'curl', where: 'Lists the tools over REST', text: curl(gateway, '/v1/tools') },
    { client: 'Cursor', where: '.cursor/mcp.json', text: pretty({ mcpServers: { toolyard: { url, headers } } }) },
    {
      client: 'VS Code',
      where: '.vscode/mcp.json',
      text: pretty({ servers: { toolyard: { type: 'http', url, headers } } }),
    },
    {
      client: 'Claude Desktop',
      where: 'claude_desktop_config.json, with your paths',
      text: pretty({
        mcpServers: {
          toolyard: {
            command: '/path/to/node_modules/.bin/toolyard',
            args: ['stdio', '--config', '/path/to/toolyard.yaml'],
          },
        },
      }),
    },
  ];
}

export function ConnectPage({ gateway }: { gateway: Overview }) {
  return (
    <>
      <div class="row">
        <h1>Connect</h1>
        <span class="muted">
          Point a client at this gateway.{gateway.needsKey && ' Set TOOLYARD_KEY to its key first.'}
        </span>
      </div>
      <div class="snippets">
        {snippets(gateway).map(({ client, where, text }) => (
          <section class="card" key={client} aria-label={client}>
            <div class="row head">
              <h2>{client}</h2>
              <span class="muted grow">{where}</span>
              <Copy text={() => text} />
            </div>
            <Code text={text} />
          </section>
        ))}
      </div>
    </>
  );
}
