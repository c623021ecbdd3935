import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { isBulky, isObject, type JsonObject } from '../json.js';
import { requirePackage } from '../require-package.js';
import { normalizeSchema, splitPointer } from './json-schema-tree.js';

export type JsonSchema = { readonly [keyword: string]: unknown };

/** Patterns written for other languages often escape more than Unicode mode allows. */
const lenientRegExp = Object.assign(
  (pattern: string, flags: string): RegExp => {
    try {
      return new RegExp(pattern, flags);
    } catch {
      return new RegExp(pattern);
    }
  },
  { code: 'lenientRegExp' },
);

/** A validator for JSON Schema of any draft from 4 on. It never changes the value that it is given. */
export function compileJsonSchema(
  schema: JsonSchema,
  { applyDefaults }: { applyDefaults: boolean },
): (value: unknown) => StandardSchemaV1.Result<unknown> {
  const { Ajv2020 } = requirePackage<typeof import('ajv/dist/2020.js')>('ajv/dist/2020.js');
  const { fullFormats } = requirePackage<typeof import('ajv-formats/dist/formats.js')>('ajv-formats/dist/formats.js');
  const useDefaults = applyDefaults && JSON.stringify(schema).includes('"default":');

  // An instance for each schema: ids can't clash, and the code is freed with its tool.
  const compile = (allErrors: boolean): ValidateFunction =>
    new Ajv2020({
      allErrors,
      strict: false,
      strictNumbers: true,
      ownProperties: true,
      logger: false,
      meta: false,
      validateSchema: false,
      formats: fullFormats,
      useDefaults,
      code: { regExp: lenientRegExp },
    }).compile({ ...normalizeSchema(schema), $async: false });
  const findFirstIssue = compile(false);
  let findAllIssues: ValidateFunction | undefined;

  return (given) => {
    const value = useDefaults ? copyJson(given) : given;
    if (findFirstIssue(value)) return { value };
    // Ajv knows no `bigint`, so it judges the nearest numbers, while the exact ones go on.
    const judged = copyJson(value, (leaf) => (typeof leaf === 'bigint' ? Number(leaf) : leaf));
    if (findFirstIssue(judged)) return { value: restoreBigIntegers(judged, given) };
    if (isBulky(value)) return { issues: (findFirstIssue.errors ?? []).map(toIssue) };
    findAllIssues ??= compile(true);
    findAllIssues(judged);
    return { issues: (findAllIssues.errors ?? findFirstIssue.errors ?? []).map(toIssue) };
  };
}

/**
 * A schema that describes another service's input. Arguments are checked, but go on exactly as they came:
 * with no defaults, and unchecked if the schema can't be compiled.
 */
export function foreignSchema(schema: JsonSchema): StandardSchemaV1 & StandardJSONSchemaV1 {
  let check: ((value: unknown) => StandardSchemaV1.Result<unknown>) | undefined;
  const validate = (value: unknown): StandardSchemaV1.Result<unknown> => {
    try {
      check ??= compileJsonSchema(schema, { applyDefaults: false });
    } catch {
      check = (value) => ({ value });
    }
    return check(value);
  };
  return {
    '~standard': {
      version: 1,
      vendor: 'toolyard',
      validate,
      jsonSchema: { input: () => schema, output: () => schema },
    },
  };
}

function restoreBigIntegers(copy: unknown, original: unknown): unknown {
  if (typeof original === 'bigint') return original;
  if (typeof original !== 'object' || original === null || copy === original) return copy;
  for (const [key, item] of Object.entries(original))
    (copy as JsonObject)[key] = restoreBigIntegers((copy as JsonObject)[key], item);
  return copy;
}

function copyJson(value: unknown, convert = (leaf: unknown): unknown => leaf): unknown {
  if (Array.isArray(value)) return value.map((item) => copyJson(item, convert));
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return convert(value);
  const copy = { ...value };
  for (const key in copy) copy[key] = copyJson(copy[key], convert);
  return copy;
}

function toIssue({ instancePath, keyword, params, message = 'is not valid' }: ErrorObject): StandardSchemaV1.Issue {
  const path = splitPointer(instancePath);
  if (keyword === 'required') return { path: [...path, params.missingProperty], message: 'is required' };
  if (keyword === 'additionalProperties') return { path: [...path, params.additionalProperty], message: 'is unknown' };
  if (keyword === 'enum') return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
  return { path, message };
}
