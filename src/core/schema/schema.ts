import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { type core, globalRegistry, toJSONSchema, type ZodType } from 'zod';
import type { Awaitable } from '../definitions.js';
import { type ErrorCode, ToolError } from '../errors.js';
import { copyJson, type JsonObject } from '../json.js';
import { ExactDecimal, holds } from '../json-text.js';
import { requirePackage } from '../require-package.js';
import { compileJsonSchema, ForeignSchema, type JsonSchema } from './json-schema.js';
import { bothFormsOf, describeBothForms, describeWireForm } from './wire-forms.js';
import { zodValidator } from './zod-validator.js';

/** Zod, another Standard Schema that can give JSON Schema, or plain JSON Schema. */
export type Schema<T = unknown, Sent = unknown> = StandardSchemaV1<Sent, T> | (JsonSchema & { '~standard'?: never });
export type Checked = StandardSchemaV1.Result<unknown>;
type Direction = 'input' | 'output';

const MAX_REPORTED_ISSUES = 20;

/** One interface for every kind of schema. The JSON Schema and the validator are built on first use. */
export class CompiledSchema {
  #json: JsonSchema | undefined;
  #validate: ((value: unknown) => Awaitable<Checked>) | undefined;

  constructor(
    private readonly schema: Schema,
    private readonly direction: Direction,
  ) {}

  get json(): JsonSchema {
    this.#json ??= isStandard(this.schema) ? describe(this.schema, this.direction) : this.schema;
    return this.#json;
  }

  /** Like `json`, but it also names the `Date` and `bigint` values that code can pass or receive. For `TypeWriter`. */
  get forCode(): JsonSchema {
    return isStandard(this.schema) ? convert(this.schema, this.direction, true) : this.schema;
  }

  /** An imported schema exactly as its source wrote it, without the cost of mending. Don't list it to clients. */
  get written(): JsonSchema {
    return this.#json ?? (this.schema instanceof ForeignSchema ? this.schema.written : this.json);
  }

  /** A copy with the same validator and a different JSON Schema. */
  describedAs(json: JsonSchema): CompiledSchema {
    const copy = new CompiledSchema(this.schema, this.direction);
    copy.#json = json;
    copy.#validate = this.#validate;
    return copy;
  }

  /** A copy with the same JSON Schema and a different validator. */
  checkedBy(validate: (value: unknown) => Checked): CompiledSchema {
    const copy = new CompiledSchema(this.schema, this.direction);
    copy.#json = this.#json;
    copy.#validate = validate;
    return copy;
  }

  validate(value: unknown): Awaitable<Checked> {
    this.#validate ??= isStandard(this.schema)
      ? standardValidator(this.schema)
      : compileJsonSchema(this.schema, { applyDefaults: this.direction === 'input' });
    // A local handler expects a plain number. An upstream service gets the exact digits.
    const rounds = !(this.schema instanceof ForeignSchema) && holds(value, isDecimal);
    return this.#validate(rounds ? copyJson(value, (leaf) => (isDecimal(leaf) ? Number(leaf) : leaf)) : value);
  }
}

const isDecimal = (value: unknown): boolean => value instanceof ExactDecimal;

/** The checked value, or an error that names each field. */
export function valueOrThrow(checked: Checked, code: ErrorCode, lead: string, hint = ''): unknown {
  if (!checked.issues) return checked.value;
  const details = checked.issues.slice(0, MAX_REPORTED_ISSUES).map(({ path = [], message }) => ({
    path: path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.'),
    message,
  }));
  const lines = details.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  if (checked.issues.length > details.length) lines.push(`and ${checked.issues.length - details.length} more`);
  throw new ToolError(code, `${lead}: ${lines.join('; ')}${hint}`, { details });
}

/** `z.toJSONSchema` returns plain JSON Schema, although the object has Zod's `~standard` property. */
function isStandard(schema: Schema): schema is StandardSchemaV1 {
  const vendor = schema['~standard']?.vendor;
  return vendor === 'zod' ? '_zod' in schema || '_def' in schema : vendor !== undefined;
}

function standardValidator(schema: StandardSchemaV1): (value: unknown) => Awaitable<Checked> {
  const standard = schema['~standard'];
  return standard.vendor === 'zod' ? zodValidator(schema) : (value) => standard.validate(value);
}

function describe(schema: StandardSchemaV1, direction: Direction): JsonSchema {
  const { $schema: _dialect, ...json } = convert(schema, direction);
  return json;
}

/** Before 4.1.13, each copy of Zod keeps descriptions in a registry of its own, which only its schemas can reach. */
const metadata = {
  get: (schema: core.$ZodType) => (schema as Partial<ZodType>).meta?.() ?? globalRegistry.get(schema),
} as typeof globalRegistry;

function convert(schema: StandardSchemaV1, io: Direction, isForCode = false): JsonObject {
  if ('_zod' in schema) {
    const override = isForCode ? describeBothForms : describeWireForm;
    return toJSONSchema(schema as core.$ZodType, { io, metadata, unrepresentable: 'any', override });
  }
  const standard = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  if (standard.jsonSchema) return standard.jsonSchema[io]({ target: 'draft-2020-12' });
  if (standard.vendor !== 'zod') {
    const hint =
      standard.vendor === 'valibot' ? ' Wrap it in `toStandardJsonSchema()` of @valibot/to-json-schema.' : '';
    throw new Error(`this ${standard.vendor} schema can't give JSON Schema.${hint}`);
  }

  // Zod 3 predates Standard JSON Schema.
  const { zodToJsonSchema, ignoreOverride } = requirePackage<typeof import('zod-to-json-schema')>('zod-to-json-schema');
  return zodToJsonSchema(schema as never, {
    pipeStrategy: io,
    effectStrategy: io === 'input' ? 'input' : 'any',
    removeAdditionalStrategy: 'strict',
    override: (def) => ((isForCode && bothFormsOf((def as JsonObject).typeName)) || ignoreOverride) as never,
  });
}
