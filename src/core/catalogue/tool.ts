import { Members } from '../access/argument-paths.js';
import { type ArgumentRules, guardInput, type PlacedRule, placeRules } from '../access/argument-rules.js';
import { schemaUnder, widest } from '../access/guarded-schema.js';
import type { Grant, RoleGuard } from '../access/policy.js';
import type { Principal } from '../access/principal.js';
import { DEFAULT_TIMEOUT_MS } from '../deadline.js';
import type { UnifiedToolDefinition } from '../definitions.js';
import { messageOf } from '../errors.js';
import { isObject, type JsonObject } from '../json.js';
import type { Run } from '../middleware.js';
import { ForeignSchema } from '../schema/json-schema.js';
import { type Checked, CompiledSchema } from '../schema/schema.js';
import type { Item } from './catalogue.js';
import { withoutMisleadingHints } from './hints.js';
import type { OverrideRule, ToolOverride } from './overrides.js';
import type { StatsCounter } from './stats.js';

/** A definition that is ready to run: validated, with its overrides applied and its schemas compiled. */
export interface Tool extends Item<UnifiedToolDefinition> {
  readonly name: string;
  /** As callers and hooks see it, after overrides. */
  readonly definition: UnifiedToolDefinition;
  readonly input: CompiledSchema;
  readonly output: CompiledSchema | undefined;
  readonly requiresAuth: boolean;
  readonly grant: Grant | undefined;
  /** The rules in `overrides` that match the tool. `override` is their merged result. */
  readonly rules: readonly OverrideRule[];
  readonly override: ToolOverride | undefined;
  /** Repairs the input and applies the guards to it, before it is validated. */
  readonly guard: ((input: unknown) => unknown) | undefined;
  /** The rules that `guard` may apply. */
  readonly argumentRules: readonly PlacedRule[];
  /** The roles' guards that match it. */
  readonly roleGuards: readonly RoleGuard[];
  /** Set if the tool has role guards. See `asSeenBy`. */
  readonly forRoles: ((roles: readonly string[]) => Tool) | undefined;
  readonly rateLimit: number | undefined;
  readonly stats: StatsCounter;
  /** The handler, wrapped in the features' middleware. The pipeline builds it on the first call. */
  run: Run | undefined;
}

const NO_INPUT = { type: 'object', properties: {} };

/** Catalogues are rebuilt on each change, but a definition's schemas are compiled once. */
const compiled = new WeakMap<UnifiedToolDefinition, Pick<Tool, 'input' | 'output'>>();

export function prepareTool(given: Pick<Tool, 'entry' | 'original' | 'source' | 'rules' | 'override' | 'stats'>): Tool {
  const { original, override } = given;
  const schemas = schemasOf(original);
  const definition = servedAs(original, override);
  const { requiresAuth = false, rateLimit, timeout = DEFAULT_TIMEOUT_MS } = definition.metadata ?? {};
  return {
    name: definition.name,
    ...given,
    definition,
    ...inputOf(given),
    roleGuards: [],
    forRoles: undefined,
    output: schemas.output,
    requiresAuth,
    grant: undefined,
    rateLimit,
    timeoutMs: timeout,
    run: undefined,
  };
}

/** The tool with the schema and the guard that the caller's roles give it. */
export function asSeenBy(tool: Tool, { via, roles }: Principal): Tool {
  return tool.forRoles && via !== 'local' ? tool.forRoles(roles) : tool;
}

/** A call has to fit the override's guards, and one of the `choices` that its caller's roles give. */
export function inputOf(
  { entry: { checksInput }, original, override }: Pick<Tool, 'entry' | 'original' | 'override'>,
  choices?: readonly ArgumentRules[],
): Pick<Tool, 'input' | 'guard' | 'argumentRules'> {
  const { arguments: rules, validate } = override ?? {};
  const { inputSchema } = original;
  const exact = schemasOf(original).input;
  const foreign = inputSchema instanceof ForeignSchema ? inputSchema : undefined;
  const repair = (given: unknown): unknown => (foreign && validate !== false ? foreign.repair(given) : given);
  const isEnforced = !foreign || (validate ?? !checksInput);
  const input = isEnforced ? exact : exact.checkedBy((given) => anyObject(repair(given)));
  if (!rules && !choices) return { input, guard: undefined, argumentRules: [] };
  const members = argumentsOf(original);
  const withOverride = (own: ArgumentRules): PlacedRule[] =>
    [own, rules ?? {}].flatMap((it) => placeRules(it, members));
  const placed = (choices ?? [{}]).map(withOverride);
  return {
    input: input.describedAs(schemaUnder(withOverride(widest(choices ?? [])), exact.json)),
    guard: (given) => guardInput(repair(given), placed),
    argumentRules: placed.flat(),
  };
}

export function argumentsOf(definition: UnifiedToolDefinition): Members {
  return new Members(schemasOf(definition).input.json, refusesUnknown(definition.inputSchema));
}

/** The result schema that the tool or its upstream service declares. */
export function resultSchemaOf({ output, entry }: Tool): JsonObject | undefined {
  const schema = output?.json ?? entry.listing?.outputSchema ?? entry.resultSchema?.();
  return isObject(schema) ? schema : undefined;
}

function refusesUnknown(schema: UnifiedToolDefinition['inputSchema']): boolean {
  return schema instanceof ForeignSchema && schema.options.unknownArguments === 'refuse';
}

function anyObject(value: unknown): Checked {
  return isObject(value) ? { value } : { issues: [{ message: 'must be an object' }] };
}

/** A bad definition fails here, by name, instead of failing the list of all tools later. */
export function schemasOf(definition: UnifiedToolDefinition): Pick<Tool, 'input' | 'output'> {
  const schemas = compiled.get(definition) ?? compileSchemas(definition);
  compiled.set(definition, schemas);
  return schemas;
}

function compileSchemas(definition: UnifiedToolDefinition): Pick<Tool, 'input' | 'output'> {
  const { name, description, inputSchema = NO_INPUT, outputSchema, metadata } = definition;
  try {
    if (typeof description !== 'string') throw new Error('it needs a `description`, which a model chooses it by.');
    for (const setting of ['rateLimit', 'timeout'] as const) {
      const value = metadata?.[setting];
      if (value !== undefined && !(value > 0 && value < 2 ** 31)) {
        throw new Error(`\`metadata.${setting}\` must be a positive number below 2^31.`);
      }
    }
    const input = new CompiledSchema(checkIsSchema(inputSchema), 'input');
    const output = outputSchema && new CompiledSchema(checkIsSchema(outputSchema), 'output');
    if (!(inputSchema instanceof ForeignSchema) && ![input.json.type ?? 'object'].flat().includes('object')) {
      throw new Error('its `inputSchema` must describe an object, because arguments have names.');
    }
    void output?.json;
    return { input, output };
  } catch (cause) {
    throw new Error(`Tool "${name}" is not valid: ${messageOf(cause)}`, { cause });
  }
}

/** Each of these mistakes would otherwise pass for a JSON Schema that accepts anything. */
function checkIsSchema<T extends object>(schema: T): T {
  if (!isObject(schema) && typeof schema !== 'function') throw new Error('a schema must be an object.');
  if ('~standard' in schema) return schema;
  if (typeof schema === 'function' || Object.values(schema).some((value) => typeof value === 'function')) {
    throw new Error('a schema is neither JSON Schema nor a Standard Schema. Zod has to be 3.24 or newer.');
  }
  const fields = [schema, (schema as JsonObject).properties].filter(isObject).flatMap(Object.values);
  if (fields.some((field) => isObject(field) && '~standard' in field)) {
    throw new Error('a schema is a bare map of fields. Wrap it in `z.object()`.');
  }
  return schema;
}

function servedAs(definition: UnifiedToolDefinition, override: ToolOverride | undefined): UnifiedToolDefinition {
  const annotations = withoutMisleadingHints(definition.annotations);
  if (!override && annotations === definition.annotations) return definition;
  const { name = definition.name, description = definition.description, readOnly, timeout, rateLimit } = override ?? {};
  return {
    ...definition,
    name,
    description,
    handler: definition.handler.bind(definition),
    annotations: readOnly === undefined ? annotations : { ...annotations, readOnlyHint: readOnly },
    metadata: { ...definition.metadata, ...(timeout && { timeout }), ...(rateLimit && { rateLimit }) },
  };
}
