// Tools that ask their caller a question. A handler just awaits the answer, whatever the client's protocol version.
import { defineTool, type ToolContext } from 'toolyard';
import { z } from 'zod';
import { form, say, text } from '../content.js';

const askModel = ({ sample }: ToolContext, prompt: string, key?: string) =>
  sample({ key, messages: [{ role: 'user', content: text(prompt) }], maxTokens: 100 });
const askName = ({ elicit }: ToolContext) => elicit({ key: 'user_name', ...form('name') });
const askRoots = ({ listRoots }: ToolContext) => listRoots({ key: 'client_roots' });

/** Defines a tool that takes no input and returns the answer to its question. */
function asking(name: string, description: string, ask: (context: ToolContext) => Promise<unknown>) {
  return defineTool({ name, description, handler: async (_input, context) => say(JSON.stringify(await ask(context))) });
}

export const sampling = defineTool({
  name: 'test_sampling',
  description: "Puts a prompt to the caller's model.",
  inputSchema: z.object({ prompt: z.string() }),
  handler: async ({ prompt }, context) => say(JSON.stringify(await askModel(context, prompt))),
});

export const elicitation = defineTool({
  name: 'test_elicitation',
  description: 'Asks the user who they are.',
  inputSchema: z.object({ message: z.string() }),
  async handler({ message }, { elicit }) {
    const answer = await elicit({
      message,
      requestedSchema: {
        type: 'object',
        properties: { username: { type: 'string' }, email: { type: 'string' } },
        required: ['username', 'email'],
      },
    });
    return say(JSON.stringify(answer));
  },
});

const titled = (noun: string) => [1, 2, 3].map((rank) => ({ const: `value${rank}`, title: `${noun} ${rank}` }));
const OPTIONS = ['option1', 'option2', 'option3'];

export const forms = [
  asking('test_elicitation_sep1034_defaults', 'Shows a form with a default in each field.', ({ elicit }) =>
    elicit({
      message: 'Change what is wrong.',
      requestedSchema: {
        type: 'object',
        properties: {
          name: { type: 'string', default: 'John Doe' },
          age: { type: 'integer', default: 30 },
          score: { type: 'number', default: 95.5 },
          status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
          verified: { type: 'boolean', default: true },
        },
      },
    }),
  ),
  asking('test_elicitation_sep1330_enums', 'Shows a form with each kind of choice.', ({ elicit }) =>
    elicit({
      message: 'Take your pick.',
      requestedSchema: {
        type: 'object',
        properties: {
          untitledSingle: { type: 'string', enum: OPTIONS },
          titledSingle: { type: 'string', oneOf: titled('Size') },
          legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['Low', 'Middle', 'High'] },
          untitledMulti: { type: 'array', items: { type: 'string', enum: OPTIONS } },
          titledMulti: { type: 'array', items: { anyOf: titled('Topping') } },
        },
      },
    }),
  ),
];

export const rounds = [
  asking('test_missing_capability', 'Works only for a client with a model.', (context) =>
    askModel(context, 'Say yes.'),
  ),
  asking('test_streaming_elicitation', 'Reports progress, then asks.', (context) => {
    context.progress(1, 2);
    return askName(context);
  }),
  asking('test_input_required_result_elicitation', 'Asks the user.', askName),
  asking('test_input_required_result_tampered_state', 'Asks the user, and refuses an edited state.', askName),
  asking('test_input_required_result_list_roots', "Asks for the caller's folders.", askRoots),
  asking('test_input_required_result_sampling', 'Asks the model.', (context) =>
    askModel(context, 'Name the capital of France.', 'capital_question'),
  ),
  asking('test_input_required_result_request_state', 'Goes on from where it asked.', async ({ elicit }) => ({
    ...(await elicit({ key: 'confirm', ...form('ok', { type: 'boolean' }) })),
    resumed: 'state-ok',
  })),
  asking('test_input_required_result_multiple_inputs', 'Asks three things at once.', (context) =>
    Promise.all([askName(context), askModel(context, 'Greet me.', 'greeting'), askRoots(context)]),
  ),
  asking('test_input_required_result_multi_round', 'Asks one thing after another.', async ({ elicit }) => [
    await elicit({ key: 'step1', ...form('name') }),
    await elicit({ key: 'step2', ...form('color') }),
  ]),
  asking('test_input_required_result_capabilities', 'Asks only what the caller can answer.', (context) => {
    const { elicitation, sampling } = context.capabilities;
    return Promise.all([elicitation && askName(context), sampling && askModel(context, 'Greet me.')]);
  }),
];
