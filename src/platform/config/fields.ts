// The building blocks of every configuration key's schema.
import { z } from 'zod';
import { isObject } from '../../core/json.js';
import { didYouMean, quote } from '../../core/names.js';
import { CompiledSchema, type Schema } from '../../core/schema/schema.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const DURATION_HINT = 'Write a duration with its unit, such as 500ms, 15s or 5m.';
/** The longest delay that Node's timers support. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** With any of these keywords, a JSON Schema may accept keys that are not in its `properties`. */
const MORE_KEYS = [
  'patternProperties',
  'unevaluatedProperties',
  'allOf',
  'anyOf',
  'oneOf',
  '$ref',
  'if',
  'dependentSchemas',
];
const strictCopies = new WeakMap<z.ZodType, z.ZodType>();

/** Parses to milliseconds. A number without a unit is rejected, because it could also mean seconds. */
export const duration = z
  .string()
  .regex(DURATION, DURATION_HINT)
  .transform((text) => {
    const [, amount, unit = ''] = DURATION.exec(text) ?? [];
    return Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
  });

export const timeout = duration.refine((ms) => ms > 0 && ms <= LONGEST_TIMER_MS, 'Must be between 1ms and 24d.');

export const httpUrl = z.url({ protocol: /^https?$/, error: 'Must be a URL that starts with http:// or https://.' });

/**
 * An empty list is rejected because it could mean everything or nothing. It often results from deleting the last item.
 */
export const includeList = z
  .array(z.string().min(1))
  .min(1, 'This list is empty. Remove the key to serve everything, or write `exclude: ["*"]` to serve nothing.');

/** An object that rejects unknown keys and suggests the nearest known key. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, { error: unknownKeysIn(shape) });
}

/** Converts a plug-in's schema to a Zod schema that reports unknown keys. Zod would otherwise drop a misspelt key. */
export function strictSchema(schema: Schema): z.ZodType {
  if (schema instanceof z.ZodType) return refusingUnknownKeys(schema);
  const compiled = new CompiledSchema(schema, 'input');
  // Zod 3 emits `additionalProperties: true` for an object that strips unknown keys.
  const withoutOthers = (key: string, value: unknown): unknown =>
    key === 'additionalProperties' && value === true ? false : value;
  const json = '_def' in schema ? JSON.parse(JSON.stringify(compiled.json, withoutOthers)) : compiled.json;
  return outlineOf(json).transform((given, context) => {
    const checked = schema['~standard']?.validate(given) ?? compiled.validate(given);
    if (checked instanceof Promise) throw new Error("A plug-in's schema can't be asynchronous.");
    if (!checked.issues) return checked.value;
    for (const { message, path = [] } of checked.issues) {
      context.addIssue({
        code: 'custom',
        message,
        path: path.map((step) => (typeof step === 'object' ? step.key : step)),
      });
    }
    return z.NEVER;
  });
}

/**
 * Converts only a JSON Schema's keys and types to Zod. Zod's issues drive key suggestions and turn "8080" into 8080.
 */
function outlineOf(json: unknown): z.ZodType {
  if (!isObject(json)) return z.unknown();
  const { type, properties, additionalProperties: others } = json;
  if (type === 'string') return z.string();
  if (type === 'boolean') return z.boolean();
  if (type === 'number' || type === 'integer') return z.number();
  if (type === 'array') return z.array(outlineOf(json.prefixItems ? undefined : json.items));
  if (type !== 'object') return z.unknown();
  const fields = Object.entries(isObject(properties) ? properties : {});
  const shape = Object.fromEntries(fields.map(([key, field]) => [key, outlineOf(field).optional()]));
  if (MORE_KEYS.some((keyword) => keyword in json)) return z.looseObject(shape);
  return others || !properties ? z.object(shape).catchall(outlineOf(others)) : section(shape);
}

function refusingUnknownKeys(schema: z.ZodType): z.ZodType {
  const known = strictCopies.get(schema);
  if (known) return known;
  const def: Record<string, unknown> = {};
  for (const name of ['innerType', 'element', 'valueType', 'in', 'options']) {
    const inner: z.ZodType | z.ZodType[] | undefined = Reflect.get(schema.def, name);
    if (inner) def[name] = Array.isArray(inner) ? inner.map(refusingUnknownKeys) : refusingUnknownKeys(inner);
  }
  // An object that already has its own error message, such as a `section`, is left unchanged.
  if (schema instanceof z.ZodObject && !(schema.def.catchall && schema.def.error)) {
    const shape = {};
    // These are getters, since a schema may contain itself.
    for (const key of Object.keys(schema.shape)) {
      Object.defineProperty(shape, key, { enumerable: true, get: () => refusingUnknownKeys(schema.shape[key]) });
    }
    Object.assign(def, { shape, catchall: schema.def.catchall ?? z.never(), error: unknownKeysIn(schema.shape) });
  }
  if (Object.keys(def).length === 0) return schema;
  const clone = schema.clone({ ...schema.def, ...def });
  const copy = schema.description ? clone.describe(schema.description) : clone;
  strictCopies.set(schema, copy);
  return copy;
}

/** The message has one line for each unknown key. */
function unknownKeysIn(shape: z.ZodRawShape): z.core.$ZodErrorMap {
  const known = Object.keys(shape);
  const describe = (key: string): string =>
    `Unknown key ${quote(key)}. ${didYouMean(key, known) ?? `The keys here are: ${known.join(', ')}.`}`;
  return (issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map(describe).join('\n') : undefined);
}

export const jqFilter = z.string().min(1).max(10_000);
