import { admit, type Release } from './access/admission.js';
import type { Principal } from './access/principal.js';
import { mayUse } from './access/rule.js';
import { andThen } from './async.js';
import type { Call } from './call.js';
import type { Item } from './catalogue/catalogue.js';
import { isReadOnly } from './catalogue/hints.js';
import type { Inventory } from './catalogue/inventory.js';
import type { Tool } from './catalogue/tool.js';
import { asSeenBy } from './catalogue/tool.js';
import { prepareUnregistered, toolsByDefinition } from './catalogue/unregistered.js';
import type { View } from './catalogue/view.js';
import type { ToolContext } from './context.js';
import { type Awaitable, isTool, type UnifiedToolDefinition } from './definitions.js';
import { ToolError } from './errors.js';
import { runAfterHooks, runBeforeHooks } from './hooks.js';
import { checkStructure } from './json.js';
import { callFrom } from './local-caller.js';
import type { CallRecord, Run } from './middleware.js';
import { quote } from './names.js';
import { failureOf, type Outcome, outcomeOf, parsed, rewriteJson, withoutSecrets } from './outcome.js';
import { rawHandlerOf } from './raw-handler.js';
import { checkInput, checkOutput } from './schema/validation.js';

const MAX_DEPTH = 16;

/** The tool that a call resolves to, and the input for it. */
interface Target {
  readonly name: string;
  readonly input: unknown;
  /** Unset if the caller may use no tool with that name. */
  readonly tool: Tool | undefined;
  readonly isRedirected: boolean;
}

/**
 * The only way to a tool:
 * resolve → authorize → limit → repair → guard → validate → hooks → features → run under a deadline → check the output
 * → redact → present → record.
 */
export class Pipeline {
  constructor(readonly inventory: Inventory) {}

  viewOf(call: Call): View {
    return call.caller.view ?? this.inventory.merged;
  }

  /** Never rejects: every failure is an outcome. */
  callTool(name: string, input: unknown, call: Call): Promise<Outcome> {
    const target = this.resolve(name, input, call);
    return target instanceof Promise ? target.then((found) => this.run(found, call)) : this.run(target, call);
  }

  /** Like `callTool`, for code in this process. It also takes a definition in place of a name. */
  async execute(
    tool: string | UnifiedToolDefinition,
    input: unknown,
    context: Partial<ToolContext>,
    principal?: Principal,
  ): Promise<Outcome> {
    const call = callFrom(context, principal);
    const { signal } = context;
    const stop = (): void => call.stop();
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    const stopFollowing = call.parent && call.follow(call.parent);
    try {
      return parsed(await (isTool(tool) ? this.#callDefinition(tool, input, call) : this.callTool(tool, input, call)));
    } finally {
      signal?.removeEventListener('abort', stop);
      stopFollowing?.();
    }
  }

  /** Finds the tool, and follows `tools.call` to the one that it names. */
  resolve(name: string, input: unknown, call: Call, isRedirected = false): Awaitable<Target> {
    const [view, { principal }] = [this.viewOf(call), call];
    return andThen(view.findTool(name, principal, call), (tool) => {
      const entry = tool && mayUse(principal, tool) ? tool.entry : undefined;
      const next = entry?.redirect?.(input, (other) => view.visibleTool(other, principal));
      if (next) call.filter = next.filter;
      return next ? this.resolve(next.name, next.input, call, true) : { name, input, tool, isRedirected };
    });
  }

  /** `present` lets the surface change the outcome. It runs before the call is recorded, since it can fail the call. */
  async run(
    { name, input: given, tool }: Target,
    call: Call,
    present?: (outcome: Outcome) => Awaitable<Outcome>,
  ): Promise<Outcome> {
    if (!tool) return this.#refuseUnknown(String(name), given, call);
    const { hooks, log, redactor, running } = this.inventory;
    call.report.toolName = tool.name;

    let input: unknown = given === undefined ? {} : given;
    call.givenInput = input;
    let outcome: Outcome;
    try {
      outcome = await this.admitAndSupervise(tool, call, async () => {
        if (call.onlyReads) checkReadOnly(tool);
        checkStructure(input);
        const { guard } = asSeenBy(tool, call.principal);
        if (guard) input = guard(input);
        // A client of a single source's endpoint gets that service's own validation errors.
        const isUntouched = tool.entry.checksInput && !this.viewOf(call).isMerged;
        const checked = isUntouched ? input : checkInput(tool.input, input);
        // Each `await` costs a microtask, so only a promise is awaited.
        input = checked instanceof Promise ? await checked : checked;
        if (hooks.length > 0) await runBeforeHooks(hooks, tool.definition, input, call);
        tool.run ??= this.#compose(tool);
        return withoutSecrets(await tool.run(input, call), redactor);
      });
    } catch (thrown) {
      outcome = withoutSecrets(failureOf(thrown, call.report), redactor);
    }
    const timings = call.stopwatch.stop(call.report);

    if (hooks.length > 0) {
      outcome = parsed(outcome);
      // The call still counts as running, so that a reload doesn't close a hook's module under it.
      const slot = running.add(call);
      await runAfterHooks(hooks, tool.definition, input, outcome, call, log).finally(() => running.release(slot));
      outcome = rewriteJson(outcome);
    }
    // If `present` replaces a failed result with a notice, the record keeps the tool's own error code.
    let { error } = outcome.result;
    try {
      const presented = present ? present(outcome) : outcome;
      outcome = presented instanceof Promise ? await presented : presented;
    } catch (thrown) {
      outcome = withoutSecrets(failureOf(thrown, call.report), redactor);
    }
    error ??= outcome.result.error;
    tool.stats.record(!error, call.report.duration, timings);
    this.record({ kind: 'tool', name: tool.name, source: tool.source, call, input: given, error, forbidden: false });
    // The caller gets only the message, so the stack goes to whoever can fix the fault.
    if (isFault(outcome) && call.principal.via !== 'local') log.error(`Tool "${tool.name}" failed.`, outcome.thrown);
    return outcome;
  }

  /** Runs `work` under the access rule, the limits and a deadline. Tools, resources and prompts all pass here. */
  async admitAndSupervise<T>(item: Item, call: Call, work: () => Promise<T>): Promise<T> {
    const { running } = this.inventory;
    const slot = running.add(call.enter(this, item.source));
    let release: Release;
    try {
      if (call.parent) checkDepth(call);
      const admitted = admit(this.inventory, item, call);
      release = admitted instanceof Promise ? await admitted : admitted;
      return await call.supervise(item.timeoutMs, work);
    } finally {
      call.end();
      release?.();
      running.release(slot);
    }
  }

  record(record: CallRecord): void {
    for (const feature of this.inventory.features) {
      try {
        feature.record?.(record);
      } catch (cause) {
        this.inventory.log.error('A feature failed to record a call.', cause);
      }
    }
  }

  #callDefinition(definition: UnifiedToolDefinition, input: unknown, call: Call): Awaitable<Outcome> {
    const { catalogue } = this.inventory;
    const registered = catalogue.derive(toolsByDefinition).get(definition);
    if (registered) return this.callTool(registered.name, input, call);
    const name = String(definition.name);
    try {
      const tool = prepareUnregistered(definition, catalogue, call.principal);
      return this.run({ name, input, tool, isRedirected: false }, call);
    } catch (thrown) {
      call.report.toolName = name;
      const outcome = failureOf(thrown, call.report);
      this.record({
        kind: 'tool',
        name,
        source: undefined,
        call,
        input,
        error: outcome.result.error,
        forbidden: false,
      });
      return outcome;
    }
  }

  #refuseUnknown(name: string, input: unknown, call: Call): Outcome {
    const view = this.viewOf(call);
    call.report.toolName = name;
    const outcome = failureOf(view.toolNotFound(name, call.principal, call.caller.gatewayUrl?.()), call.report);
    const hidden = view.catalogue.findTool(name);
    const { error } = outcome.result;
    const forbidden = hidden !== undefined && error?.code !== 'NOT_CONNECTED';
    this.record({ kind: 'tool', name: hidden?.name ?? name, source: hidden?.source, call, input, error, forbidden });
    return outcome;
  }

  #compose(tool: Tool): Run {
    // An output schema needs the value.
    const raw = tool.output ? undefined : rawHandlerOf(tool.original.handler);
    const runHandler: Run = async (input, call) => {
      call.throwIfStopped();
      call.stopwatch.enterHandler();
      const returned = await (raw ? raw(input, call) : tool.definition.handler(input, call));
      return outcomeOf(tool.output ? await checkOutput(tool.output, returned) : returned, call.report);
    };
    return this.inventory.features.reduceRight((run, feature) => feature.wrap?.(tool, run) ?? run, runHandler);
  }
}

function checkDepth(call: Call): void {
  let depth = 0;
  for (let above = call.parent; above; above = above.parent) depth++;
  if (depth > MAX_DEPTH) throw new ToolError('REFUSED', `Calls are nested over ${MAX_DEPTH} deep. Look for a loop.`);
}

function checkReadOnly({ name, definition }: Tool): void {
  if (isReadOnly(definition)) return;
  throw new ToolError('REFUSED', `${quote(name)} is not marked read-only. Run the script with tools_run.`);
}

function isFault({ thrown, result }: Outcome): boolean {
  return thrown !== undefined && (result.error?.code === 'INTERNAL_ERROR' || result.error?.code === 'INVALID_OUTPUT');
}
