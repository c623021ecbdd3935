// One interface for the agent frameworks' MCP clients. Each returns its tools by name, as a model would see them.
import { createMCPClient } from '@ai-sdk/mcp';
import { Agent, MCPServerStreamableHttp, RunContext, setTracingDisabled } from '@openai/agents';
import { asSchema } from 'ai';
import { onTestFinished } from 'vitest';

setTracingDisabled(true);

async function vercelTools(url, headers) {
  const client = await createMCPClient({ transport: { type: 'http', url, headers } });
  onTestFinished(() => client.close());
  const tools = Object.entries(await client.tools()).map(async ([name, tool]) => ({
    name,
    schema: await asSchema(tool.inputSchema).jsonSchema,
    call: async (input) => (await tool.execute(input, { toolCallId: '1', messages: [] })).content[0].text,
  }));
  return Promise.all(tools);
}

/** A strict schema requires every field, so a model sends `null` for those it would leave out. */
function withNulls(input, { properties, required = [] } = {}) {
  if (!properties) return input;
  const given = Object.entries(input).map(([name, value]) => [name, withNulls(value, properties[name])]);
  return Object.fromEntries([...required.map((name) => [name, null]), ...given]);
}

async function openAiTools(url, headers, convertSchemasToStrict) {
  const server = new MCPServerStreamableHttp({ name: url, url, requestInit: { headers } });
  await server.connect();
  onTestFinished(() => server.close());
  const context = new RunContext();
  const agent = new Agent({ name: 'test', mcpServers: [server], mcpConfig: { convertSchemasToStrict } });
  return (await agent.getAllTools(context)).map((tool) => ({
    name: tool.name,
    schema: tool.parameters,
    async call(input) {
      const sent = tool.strict ? withNulls(input, tool.parameters) : input;
      return [await tool.invoke(context, JSON.stringify(sent))].flat()[0].text;
    },
  }));
}

export const AGENT_SDKS = [
  { sdk: 'Vercel AI SDK', toolsAt: vercelTools },
  { sdk: 'OpenAI Agents SDK', toolsAt: (url, headers) => openAiTools(url, headers, false) },
  { sdk: 'OpenAI Agents SDK, strict', toolsAt: (url, headers) => openAiTools(url, headers, true) },
];
