// Long-running tools. A client that declares the Tasks extension gets a task, and the handlers need no extra code.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool, type ToolContext, ToolError } from 'toolyard';
import { z } from 'zod';
import { form, say } from '../content.js';

const TASKS = 'io.modelcontextprotocol/tasks';
const metadata = { longRunning: true };
const work = ({ signal }: ToolContext, seconds = 0.3) => sleep(seconds * 1000, undefined, { signal });

export const greet = defineTool({
  name: 'greet',
  description: 'Greets at once.',
  inputSchema: z.object({ name: z.string() }),
  handler: ({ name }) => say(`Hello, ${name}!`),
});

export const slow = defineTool({
  name: 'slow_compute',
  description: 'Takes as long as it is told to.',
  inputSchema: z.object({ seconds: z.number(), label: z.string().default('') }),
  metadata,
  async handler({ seconds, label }, context) {
    await work(context, seconds);
    return say(`Finished ${label}.`);
  },
});

export const failingJob = defineTool({
  name: 'failing_job',
  description: 'Runs only as a task, and fails.',
  metadata,
  async handler(_input, context) {
    if (!Object.hasOwn(context.capabilities.extensions ?? {}, TASKS)) {
      const details = { requiredCapabilities: { extensions: { [TASKS]: {} } } };
      throw new ToolError('CANNOT_ASK', 'This tool needs a client that takes tasks.', { details });
    }
    await work(context);
    return { success: false, error: { code: 'OUT_OF_ORDER', message: 'This job never works.' } };
  },
});

export const brokenJob = defineTool({
  name: 'protocol_error_job',
  description: 'Ends in a JSON-RPC error, as a server behind the gateway might.',
  metadata,
  async handler(_input, context) {
    await work(context);
    const rpc = { code: -32603, message: 'The job broke down.' };
    throw new ToolError('UPSTREAM_ERROR', rpc.message, { details: { rpc } });
  },
});

export const confirmDelete = defineTool({
  name: 'confirm_delete',
  description: 'Works for a while, and then asks. It deletes nothing.',
  inputSchema: z.object({ filename: z.string() }),
  metadata,
  async handler({ filename }, context) {
    await work(context);
    const { action } = await context.elicit(form('confirm', { type: 'boolean' }));
    return say(`${filename}: ${action}`);
  },
});

export const twoQuestions = defineTool({
  name: 'multi_input',
  description: 'Works for a while, and then asks two questions together.',
  metadata,
  async handler(_input, context) {
    await work(context);
    const questions = [form('name'), form('confirm', { type: 'boolean' })];
    return say(JSON.stringify(await Promise.all(questions.map((question) => context.elicit(question)))));
  },
});

export const askThenWork = defineTool({
  name: 'test_tool_with_task',
  description: 'Asks first, and then works for a while.',
  metadata,
  async handler(_input, context) {
    const { content } = await context.elicit({ key: 'user_name', ...form('name') });
    await work(context);
    return say(`Hello, ${content?.name}!`);
  },
});
