import { z } from 'zod';
import { credentialsIn, credentialsInArguments } from '../../core/redaction/credentials.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { oauthSettings } from '../../platform/accounts/settings.js';
import { httpUrl, includeList, section } from '../../platform/config/fields.js';
import { registerSecrets } from '../../platform/http-client/credentials.js';
import { tlsSettings } from '../../platform/http-client/settings.js';
import { defineSource } from '../../platform/plugin.js';

const texts = z.record(z.string(), z.string()).default({});
const filters = z.array(z.string().min(1)).default([]);

export const mcpServerFields = {
  command: z.string().min(1).optional().describe('The program to start, for a server that speaks over stdio.'),
  args: z.array(z.string()).default([]),
  env: texts.describe("The program's environment variables. It inherits only basic ones, such as PATH."),
  cwd: z.string().min(1).optional().describe("The program's working folder."),
  url: httpUrl.optional().describe('The address, for a server that speaks over HTTP.'),
  transport: z.enum(['http', 'sse']).optional().describe('Streamable HTTP, or the old HTTP+SSE. Left out: tries both.'),
  headers: texts.describe('Sent with every request.'),
  tls: tlsSettings.optional(),
  oauth: oauthSettings.optional(),
  prefix: z
    .boolean()
    .default(true)
    .describe("`false` serves its tools and prompts without the server's name in front."),
  isolation: z
    .enum(['shared', 'caller'])
    .optional()
    .describe(
      'Whether each caller has their own process or session. Left out: `caller` with `auth`, and `shared` without.',
    ),
  include: includeList.optional().describe('The only tools and prompts to serve, as names or patterns with `*`.'),
  exclude: filters.describe('Tools and prompts to leave out, as names or patterns with `*`.'),
};

const server = section(mcpServerFields)
  .refine(({ command, url }) => !command !== !url, {
    message: 'Give either a `command` or a `url`.',
  })
  .refine(({ url, oauth }) => url || !oauth?.perCaller, {
    message: `A program has no sign-in. Put \${caller.token} in its \`env\` instead.`,
  });

export const mcpServers = defineSource({
  key: 'mcpServers',
  description: 'MCP servers to put behind the gateway, by name.',
  schema: server,
  allowsCaller: (field, { url, isolation }) => (url ? field === 'headers' : field === 'env' && isolation !== 'shared'),
  async open(settings, host) {
    registerServerSecrets(settings, host.redactor);
    return (await import('./source.js')).openMcpServer(settings, host);
  },
});

export type McpServerSettings = z.output<typeof server>;

/** Tells the redactor every credential that a server's settings hold. */
export function registerServerSecrets(settings: McpServerSettings, redactor: Redactor): void {
  const { url = '', headers, tls, oauth, env, args } = settings;
  registerSecrets({ baseUrl: url, headers, tls }, redactor);
  redactor.add(
    oauth?.clientSecret,
    ...credentialsInArguments(args),
    ...Object.entries(env).flatMap(([name, value]) => credentialsIn(name, value)),
  );
}
