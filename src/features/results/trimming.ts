import { LOCAL } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { Cancellation } from '../../core/cancellation.js';
import { OWN_SOURCE } from '../../core/catalogue/entry.js';
import type { ToolOverride } from '../../core/catalogue/overrides.js';
import type { Tool } from '../../core/catalogue/tool.js';
import type { ToolResult } from '../../core/definitions.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { ContentBlock } from '../../core/mcp-types.js';
import type { Middleware } from '../../core/middleware.js';
import { type Outcome, outcomeOf } from '../../core/outcome.js';
import { dataTextOf } from '../../core/result-data.js';
import { FilterError, type Searcher, searchInThread } from './search.js';

/** How a result is sent to a model after any filter has run. */
export interface Delivery {
  readonly inlineBytes: number;
  deliver(outcome: Outcome, call: Call, tool: Tool): Outcome | Promise<Outcome>;
  /** Makes the unfiltered result available to the model, with the `reason` why it was not filtered. */
  keep(outcome: Outcome, call: Call, reason: string): Outcome | Promise<Outcome>;
}

/** Used with `results: false`. */
export const INLINE: Delivery = {
  inlineBytes: Infinity,
  deliver: (outcome) => outcome,
  keep(outcome, call, reason) {
    const whole = outcome.native ?? { content: [textBlock(dataTextOf(outcome).text)] };
    return outcomeOf(
      { ...whole, content: [textBlock(`${reason}\nIts whole result follows.`), ...whole.content] },
      call.report,
    );
  },
};

/**
 * Applies the call's jq filter, or else the tool's default. It runs after redaction and hooks, so it cannot bypass
 * them.
 */
export function trimming({
  inlineBytes,
  deliver,
  keep,
}: Delivery): Required<Pick<Middleware, 'wrap' | 'present' | 'describe'>> {
  const trim = async (outcome: Outcome, jq: string, call: Call, tool: Tool): Promise<Outcome> => {
    const { text, isJson } = dataTextOf(outcome);
    const content = Buffer.from(text);
    const query = { jq, isJson, isWhole: true, offset: 0, maxBytes: inlineBytes };
    let texts: string[];
    try {
      texts = await searchInThread(query, content.length, [content], call);
    } catch (failure) {
      const whose = call.filter ? 'your' : 'its default';
      return keep(outcome, call, `The tool has run, but ${whose} filter failed. ${messageOf(failure)}`);
    }
    const [answer = '', ...notes] = texts;
    if (!call.filter) notes.push(`Note from the gateway: this is the result after the tool's default jq filter: ${jq}`);
    const { content: blocks = [], _meta } = outcome.native ?? {};
    const unseen = blocks.filter((block) => block.type !== 'text');
    const trimmed = outcomeOf({ content: [textBlock(answer), ...unseen], ...(_meta && { _meta }) }, call.report);
    // Add the notes after delivery, so that the model sees them even if the filtered result is stored.
    const delivered = await deliver(trimmed, call, tool);
    if (notes.length === 0) return delivered;
    const shown = delivered.native as ToolResult;
    return outcomeOf({ ...shown, content: [...shown.content, ...notes.map(textBlock)] }, call.report);
  };

  return {
    wrap: (_tool, run) => (input, call) =>
      call.filter === undefined ? run(input, call) : checkOwnFilter(call.filter, call).then(() => run(input, call)),
    present(outcome, call, tool) {
      const jq = call.filter ?? defaultFilterOf(tool);
      return jq && outcome.result.success ? trim(outcome, jq, call, tool) : deliver(outcome, call, tool);
    },
    describe(listed, tool) {
      if (!defaultFilterOf(tool)) return listed;
      // A client would validate the filtered result against the schema of the unfiltered result.
      const { outputSchema: _whole, ...rest } = listed;
      return rest;
    },
  };
}

export async function checkDefaultFilters(overrides: Record<string, ToolOverride>): Promise<void> {
  const loader = Object.assign(new Cancellation(), { principal: LOCAL });
  for (const [name, { jq }] of Object.entries(overrides)) {
    if (typeof jq !== 'string') continue;
    await compile(jq, loader).catch((failure) => {
      throw new Error(`overrides.${name}.jq: ${messageOf(failure)}`);
    });
  }
}

async function checkOwnFilter(jq: string, call: Call): Promise<void> {
  if (!call.isForModel) {
    throw new ToolError(
      'INVALID_INPUT',
      '`jq` works only over MCP. The tool has not run. Leave it out to get the whole result.',
    );
  }
  await compile(jq, call).catch((failure) => {
    throw failure instanceof FilterError
      ? new ToolError('INVALID_INPUT', `The tool has not run. ${failure.message}`)
      : failure;
  });
}

/** With no input, jq compiles a filter and never runs it. */
function compile(jq: string, searcher: Searcher): Promise<unknown> {
  return searchInThread({ jq, isJson: true, isWhole: true, offset: 0, maxBytes: 0 }, 0, [], searcher);
}

/** A pattern such as `*` must not filter the tools that a model finds and reads results with. */
function defaultFilterOf({ override, source }: Tool): string | undefined {
  return source === OWN_SOURCE ? undefined : (override?.jq as string | undefined);
}

function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}
