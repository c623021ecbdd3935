// JSON has no dates or big integers. A Zod schema that wants one lists it, and takes it, in a form that JSON has.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type core, iso } from 'zod';
import type { JsonObject } from '../json.js';

const ISO_DATE = iso.datetime({ offset: true }).or(iso.date());

export function describeWireForm({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: core.$ZodTypes;
  jsonSchema: JsonObject;
}): void {
  const { type } = zodSchema._zod.def;
  if (type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
  if (type === 'bigint') jsonSchema.type = 'integer';
  // Zod puts the safe range on every integer, which tells a model nothing and costs tokens.
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}

/** Takes the name of a type in Zod 3 or Zod 4. Only `TypeWriter` understands the `js:` types in the result. */
export function bothFormsOf(zodType: unknown): JsonObject | undefined {
  if (zodType === 'date' || zodType === 'ZodDate') return { type: ['js:Date', 'string'] };
  return zodType === 'bigint' || zodType === 'ZodBigInt' ? { type: ['js:bigint', 'integer'] } : undefined;
}

export const describeBothForms: typeof describeWireForm = ({ zodSchema, jsonSchema }) => {
  Object.assign(jsonSchema, bothFormsOf(zodSchema._zod.def.type));
};

/** `value` with each wire form that the issues point at converted, in a copy; or `value` itself, if there is none. */
export function reviveWireForms(value: unknown, issues: readonly StandardSchemaV1.Issue[]): unknown {
  const copies = new Set<unknown>();
  const replace = (node: unknown, [step, ...rest]: readonly unknown[], expected: unknown): unknown => {
    if (step === undefined) return revive(node, expected);
    if (typeof node !== 'object' || node === null) return node;
    const child = (node as JsonObject)[step as string];
    const revived = replace(child, rest, expected);
    if (revived === child) return node;
    const copy = copies.has(node) ? node : Array.isArray(node) ? [...node] : { ...node };
    copies.add(copy);
    return Object.assign(copy, { [step as string]: revived });
  };
  return issues.reduce(
    (whole, issue) => ('expected' in issue ? replace(whole, issue.path ?? [], issue.expected) : whole),
    value,
  );
}

function revive(value: unknown, expected: unknown): unknown {
  if (expected === 'date' && ISO_DATE.safeParse(value).success) return new Date(value as string);
  // Past 2^53, the digits that were sent are the ones that the number prints, not the ones that it holds.
  return expected === 'bigint' && typeof value === 'number' && /^-?\d+$/.test(String(value))
    ? BigInt(String(value))
    : value;
}
