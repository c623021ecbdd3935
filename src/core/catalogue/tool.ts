import { argumentGuard, schemaUnder } from '../access/argument-rules.js';
import type { Grant } from '../access/policy.js';
import { DEFAULT_TIMEOUT_MS } from '../deadline.js';
import type { UnifiedToolDefinition } from '../definitions.js';
import { messageOf } from '../errors.js';
import { isObject, type JsonObject } from '../json.js';
import type { Run } from '../ports/feature.js';
import { CompiledSchema } from '../schema/schema.js';
import type { ToolOverride } from './overrides.js';
import type { StatsCounter } from './stats.js';

/** A definition made ready to run: checked, with its overrides applied and its schemas compiled. */
export interface Tool {
  readonly name: string;
  readonly source: string;
  /** As registered. */
  readonly original: UnifiedToolDefinition;
  /** As callers and hooks see it, after overrides. */
  readonly definition: UnifiedToolDefinition;
  readonly input: CompiledSchema;
  readonly output: CompiledSchema | undefined;
  readonly requiresAuth: boolean;
  readonly grant: Grant | undefined;
  readonly override: ToolOverride | undefined;
  /** Applies `override.arguments` to the input, before it is validated. */
  readonly guard: ((input: unknown) => unknown) | undefined;
  readonly rateLimit: number | undefined;
  readonly timeoutMs: number;
  readonly stats: StatsCounter;
  /** The handler inside the features' steps. The pipeline puts it together on the first call. */
  run: Run | undefined;
}

const NO_INPUT = { type: 'object', properties: {} };

/** Catalogues are rebuilt on each change, but a definition's schemas are compiled once. */
const compiled = new WeakMap<UnifiedToolDefinition, Pick<Tool, 'input' | 'output'>>();

export function prepareTool(
  original: UnifiedToolDefinition,
  source: string,
  override: ToolOverride | undefined,
  stats: StatsCounter,
): Tool {
  const schemas = schemasOf(original);
  const definition = override ? applyOverride(original, override) : original;
  const { requiresAuth = false, rateLimit, timeout = DEFAULT_TIMEOUT_MS } = definition.metadata ?? {};
  const rules = override?.arguments;
  return {
    name: definition.name,
    source: definition.metadata?.source ?? source,
    original,
    definition,
    input: rules ? schemas.input.describedAs(schemaUnder(rules, schemas.input.json)) : schemas.input,
    output: schemas.output,
    requiresAuth,
    grant: undefined,
    override,
    guard: rules && argumentGuard(rules, schemas.input.json),
    rateLimit,
    timeoutMs: timeout,
    stats,
    run: undefined,
  };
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
    if (![input.json.type ?? 'object'].flat().includes('object') && !definition.published) {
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

function applyOverride(definition: UnifiedToolDefinition, override: ToolOverride): UnifiedToolDefinition {
  const { name = definition.name, description = definition.description, readOnly, timeout, rateLimit } = override;
  return {
    ...definition,
    name,
    description,
    handler: definition.handler.bind(definition),
    annotations:
      readOnly === undefined ? definition.annotations : { ...definition.annotations, readOnlyHint: readOnly },
    metadata: { ...definition.metadata, ...(timeout && { timeout }), ...(rateLimit && { rateLimit }) },
  };
}
