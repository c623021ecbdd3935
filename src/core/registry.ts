import { LOCAL } from './access/principal.js';
import type { ToolFilter } from './catalogue/catalogue.js';
import { Inventory } from './catalogue/inventory.js';
import { statsByName, type ToolStats } from './catalogue/stats.js';
import type { ToolContext } from './context.js';
import type { Definition, UnifiedToolDefinition, Untyped } from './definitions.js';
import type { Hooks } from './hooks.js';
import type { ExecutionResult } from './outcome.js';
import { Pipeline } from './pipeline.js';
import type { CallArguments, CallerInput, InputAndRest, ToolData, ToolName } from './tool-types.js';

/** Holds tools, resources and prompts, and runs tools for code in this process. */
export class ToolRegistry {
  /** @internal */
  readonly inventory = new Inventory();
  /** @internal */
  readonly pipeline = new Pipeline(this.inventory);

  /** Registering the same definition twice has no effect. A different definition under a name that is in use throws. */
  register(...definitions: Definition[]): this {
    for (const definition of definitions) this.inventory.register({ definition });
    return this;
  }

  /** Takes a tool's or prompt's name, or a resource's URI. Returns whether anything was removed. */
  unregister(name: string): boolean {
    return this.inventory.unregister(name);
  }

  get(name: string): UnifiedToolDefinition | undefined {
    return this.inventory.catalogue.findTool(name)?.definition;
  }

  list(filter?: ToolFilter): UnifiedToolDefinition[] {
    return this.inventory.catalogue.listTools(LOCAL, filter).map((tool) => tool.definition);
  }

  /** Runs a definition through the whole pipeline, without registering it. Never rejects. */
  execute<In = Untyped, Out = Untyped, Sent = unknown>(
    tool: UnifiedToolDefinition<In, Out, Sent>,
    ...rest: InputAndRest<CallerInput<In, Sent>, [context?: Partial<ToolContext>]>
  ): Promise<ExecutionResult<Out>>;
  /** Never rejects. The caller is trusted, unless `context` has a principal. In a handler, use `context.call`. */
  execute<Out = Untyped, Name extends string = string>(
    name: ToolName<Name>,
    ...rest: CallArguments<Name, [context?: Partial<ToolContext>]>
  ): Promise<ExecutionResult<ToolData<Name, Out>>>;
  async execute(
    tool: string | UnifiedToolDefinition,
    input?: unknown,
    context?: Partial<ToolContext>,
  ): Promise<ExecutionResult> {
    return (await this.pipeline.execute(tool, input, context ?? {})).result;
  }

  use(hooks: Hooks): this {
    this.inventory.use(hooks);
    return this;
  }

  getStats(name: string): ToolStats | undefined {
    return this.inventory.catalogue.findTool(name)?.stats.snapshot();
  }

  getAllStats(): Record<string, ToolStats> {
    return statsByName(this.inventory.catalogue.listTools(LOCAL));
  }
}
