import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { failureOf, type Outcome, outcomeOf } from '../../core/outcome.js';
import type { Pipeline } from '../../core/pipeline.js';
import type { Shelf } from '../../core/ports/shelf.js';
import { type Result, relayedError } from './jsonrpc.js';
import { restoreArgumentNames } from './listing/listed-schemas.js';
import { readdress } from './readdress.js';
import { encodeToolResult } from './tool-result.js';

const MAY_HOLD_ADDRESS = /"resource_link"|"ui:\/\//;

export type CallResult = Result & { cannotAsk?: ToolError };

export async function callTool(pipeline: Pipeline, name: string, given: unknown, call: Call): Promise<CallResult> {
  const { inventory } = pipeline;
  const resolved = pipeline.resolve(name, given, call);
  const target = resolved instanceof Promise ? await resolved : resolved;
  // One source alone is served untouched.
  const isMerged = call.scope === undefined;
  const tool = isMerged ? target.tool : undefined;
  let outcome = await pipeline.run(
    tool ? { ...target, input: restoreArgumentNames(tool, target.input) } : target,
    call,
  );
  // The model chose a redirected call's name, so it should read what was wrong with it.
  if (!target.tool && !target.isRedirected) throw outcome.thrown;
  const relayed = outcome.thrown !== undefined && relayedError(outcome.result.error?.details);
  if (relayed) throw relayed;

  const { native, json } = outcome;
  if (native && tool?.original.published && MAY_HOLD_ADDRESS.test(json)) {
    // A source that is still starting may be about to claim one of these addresses.
    await inventory.startup.forList();
    outcome = outcomeOf(readdress(native, inventory.catalogue, tool.source), call.report);
  }
  // A character is at most three bytes.
  const shelf = isMerged ? inventory.catalogue.shelf : undefined;
  const result = encodeToolResult(
    shelf && json.length * 3 > shelf.inlineBytes ? await shelve(shelf, outcome, call) : outcome,
  );
  return isCannotAsk(outcome.thrown) ? { ...result, cannotAsk: outcome.thrown } : result;
}

async function shelve(shelf: Shelf, outcome: Outcome, call: Call): Promise<Outcome> {
  try {
    const notice = await shelf.stow(outcome, call);
    return notice ? outcomeOf(notice, call.report) : outcome;
  } catch (thrown) {
    return failureOf(thrown, call.report);
  }
}

export function isCannotAsk(thrown: unknown): thrown is ToolError {
  return thrown instanceof ToolError && thrown.code === 'CANNOT_ASK' && thrown.info.details !== undefined;
}
