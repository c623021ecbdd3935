import { andThen } from '../../core/async.js';
import type { Call } from '../../core/call.js';
import { isVisibleTo } from '../../core/catalogue/hints.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { restoreArgumentNames } from '../../core/catalogue/listed-schemas.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import type { Awaitable, ToolResult } from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import { type Outcome, outcomeOf } from '../../core/outcome.js';
import type { Pipeline } from '../../core/pipeline.js';
import { findViewTool, mayFeedView, refuseSharedName } from './apps.js';
import { downgradeToolResult, needsDowngrade } from './downgrade.js';
import { invalidParams, type Result, relayedError } from './jsonrpc.js';
import { mayHoldAddress, readdress } from './readdress.js';
import { encodeToolResult } from './tool-result.js';

export type CallResult = Result & { cannotAsk?: ToolError; type?: 'task' };

export async function callTool(
  pipeline: Pipeline,
  name: string,
  given: unknown,
  call: Call,
  version: string,
  onOutcome?: (outcome: Outcome) => void,
): Promise<CallResult> {
  const { inventory } = pipeline;
  const resolved = pipeline.resolve(name, given, call);
  let target = resolved instanceof Promise ? await resolved : resolved;
  // On `/mcp/SOURCE`, names, arguments and results pass unchanged.
  const { isMerged } = pipeline.viewOf(call);
  if (target.isRedirected) {
    // A client blocks view-only tools by name, but it can't see a name that is inside `tools.call`.
    if (target.tool && !isVisibleTo('model', target.tool)) {
      throw invalidParams(`The tool ${quote(target.name)} is only for its server's views.`);
    }
  } else if (!target.tool && isMerged && !inventory.catalogue.findTool(name)) {
    refuseSharedName(inventory.catalogue, call.principal, name);
    target = { ...target, tool: findViewTool(inventory.catalogue, call.principal, name) };
  }
  const tool = isMerged ? target.tool : undefined;
  call.isForModel = isMerged;
  let thrown: unknown;
  const present = (outcome: Outcome): Awaitable<Outcome> => {
    ({ thrown } = outcome);
    return tool && !errorToRelay(outcome) ? presentToModel(inventory, outcome, tool, name, call) : outcome;
  };
  const restored = tool
    ? { ...target, input: restoreArgumentNames(asSeenBy(tool, call.principal), target.input) }
    : target;
  let outcome = await pipeline.run(restored, call, present);
  onOutcome?.(outcome);
  // An unknown tool is a JSON-RPC error, which models don't see. Two cases become results instead: a name that the
  // model gave to `tools.call`, and a missing account, whose message holds the link to connect it.
  if (!target.tool && !target.isRedirected && outcome.result.error?.code !== 'NOT_CONNECTED') throw outcome.thrown;
  const relayed = errorToRelay(outcome);
  if (relayed) throw relayed;

  if (needsDowngrade(outcome, version)) {
    outcome = outcomeOf(downgradeToolResult(outcome.native as ToolResult, version), call.report);
  }
  const result = encodeToolResult(outcome);
  return isCannotAsk(thrown) ? { ...result, cannotAsk: thrown } : result;
}

function errorToRelay({ thrown, result }: Outcome): Error | undefined {
  return thrown === undefined ? undefined : relayedError(result.error?.details);
}

export function presentToModel(
  inventory: Inventory,
  outcome: Outcome,
  tool: Tool,
  calledAs: string,
  call: Call,
): Awaitable<Outcome> {
  let presented: Awaitable<Outcome> = outcome;
  if (tool.entry.listing && mayHoldAddress(outcome)) {
    // A source that is still starting may be about to claim one of these addresses.
    presented = andThen(inventory.merged.started(), () =>
      outcomeOf(readdress(outcome.native as ToolResult, inventory.catalogue, tool.source), call.report),
    );
  }
  if (call.filter === undefined && mayFeedView(inventory.catalogue, tool, calledAs, call)) return presented;
  for (const feature of inventory.features) {
    if (feature.present) presented = andThen(presented, (current) => feature.present?.(current, call, tool) ?? current);
  }
  return presented;
}

export function isCannotAsk(thrown: unknown): thrown is ToolError {
  return thrown instanceof ToolError && thrown.code === 'CANNOT_ASK' && thrown.info.details !== undefined;
}
