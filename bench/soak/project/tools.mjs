import { appendFileSync } from 'node:fs';
import { BaseConnector } from 'toolyard';
import { edition } from './edition.mjs';
import { formFor, work } from './work.mjs';

const inputSchema = { type: 'object', properties: { mark: { type: 'string' } } };
const tools = {
  ...work,
  ask: async ({ mark }, { elicit }) => (await elicit(formFor(mark))).content,
  cached: ({ topic }, { principal }) => ({ topic, caller: principal.id }),
  edition: () => edition,
  risky({ mark }, { principal }) {
    appendFileSync(process.env.RUNS_FILE, `${mark}\n`);
    return { mark, caller: principal.id, ranAt: Date.now() };
  },
};

export default Object.entries(tools).map(([name, run]) => ({
  name: `local__${name}`,
  description: `The local tool ${name}.`,
  inputSchema,
  handler: async (input, context) => ({ success: true, data: await run(input, context) }),
}));

export class Connector extends BaseConnector {
  name = 'connector';
  description = 'The HTTP service, through a connector.';

  getTools() {
    return [{ name: 'connector__echo', description: 'Says it back.', inputSchema }];
  }

  async executeTool(_toolName, input) {
    const { data } = await this.httpClient.post('/echo', input);
    return { content: [{ type: 'text', text: JSON.stringify(data) }] };
  }
}
