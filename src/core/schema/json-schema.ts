import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { copyJson, isBulky, isObject, type JsonObject, stringifyJson } from '../json.js';
import { isExactNumber } from '../json-text.js';
import { requirePackage } from '../require-package.js';
import { makeDefaultsOptional } from './defaults.js';
import { equalityKeywords, Fingerprints } from './equality.js';
import { boundedFormats } from './formats.js';
import { normalizeSchema, splitPointer } from './json-schema-tree.js';
import { mendSchema } from './mending.js';
import { lenientRegExp, linearPattern, type Pattern } from './patterns.js';
import { References, rewriteCode } from './references.js';
import { Repairer } from './repair.js';
import { CheckTooCostly, requireTimeLimit, withinTimeLimit } from './time-limit.js';
import { unknownArgumentFinder } from './unknown-arguments.js';

export type JsonSchema = { readonly [keyword: string]: unknown };

type Validator = (value: unknown) => StandardSchemaV1.Result<unknown>;

interface ValidatorOptions {
  applyDefaults: boolean;
  /**
   * Takes `format` as a description, and `oneOf` as `anyOf`, as the services behind most schemas do.
   * A pattern that can't be checked in linear time is left to the service.
   */
  lenient?: boolean;
}

/** Under these keywords, treating an unchecked pattern as a match can make a valid value fail. */
const TURNS_ON_MATCHES = /"(?:not|if|patternProperties|maxContains)":/;

/** A validator for JSON Schema of any draft from 4 on. It never changes the value that it is given. */
export function compileJsonSchema(schema: JsonSchema, { applyDefaults, lenient }: ValidatorOptions): Validator {
  const { Ajv2020 } = requirePackage<typeof import('ajv/dist/2020.js')>('ajv/dist/2020.js');
  const written = stringifyJson(schema);
  const useDefaults = applyDefaults && written.includes('"default":');
  const turnsOnMatches = TURNS_ON_MATCHES.test(written);
  const [references, fingerprints] = [new References(), new Fingerprints()];
  let isUnsure = false;

  const unchecked = (): boolean => {
    isUnsure = turnsOnMatches;
    return true;
  };
  const regExp = (source: string): Pattern => {
    const linear = linearPattern(source);
    const test = linear ? linear.test.bind(linear) : lenient ? unchecked : timedTest(source);
    // Ajv tells patterns apart by their text.
    return Object.assign({ test }, { toString: () => source });
  };
  const passes = (check: ValidateFunction, value: unknown): boolean => {
    try {
      return withinTimeLimit(check, value);
    } finally {
      references.forget();
      fingerprints.forget();
    }
  };

  // Each schema has its own Ajv instance, so that IDs can't clash and the generated code is freed with its tool.
  const compile = (allErrors: boolean): ValidateFunction => {
    const ajv = new Ajv2020({
      allErrors,
      strict: false,
      strictNumbers: true,
      ownProperties: true,
      logger: false,
      meta: false,
      validateSchema: false,
      formats: lenient ? {} : boundedFormats(),
      validateFormats: !lenient,
      useDefaults,
      code: { regExp: Object.assign(regExp, { code: 'regExp' }), process: rewriteCode },
    });
    Object.assign(ajv, { references });
    for (const definition of equalityKeywords(fingerprints))
      ajv.removeKeyword(definition.keyword).addKeyword(definition);
    if (lenient) ajv.removeKeyword('oneOf').addKeyword({ keyword: 'oneOf', macro: (anyOf) => ({ anyOf }) });
    return ajv.compile({ ...(copyJson(normalizeSchema(schema), nearestNumber) as JsonObject), $async: false });
  };
  const findFirstIssue = compile(false);
  let findAllIssues: ValidateFunction | undefined;

  const validate: Validator = (given) => {
    isUnsure = false;
    const value = useDefaults ? copyJson(given) : given;
    if (passes(findFirstIssue, value)) return { value };
    // Ajv supports only doubles, so it validates rounded copies. The exact numbers are restored afterwards.
    const judged = copyJson(value, nearestNumber);
    if (passes(findFirstIssue, judged) || isUnsure) return { value: restoreExactNumbers(judged, given) };
    if (isBulky(value)) return { issues: toIssues(findFirstIssue.errors) };
    findAllIssues ??= compile(true);
    passes(findAllIssues, judged);
    return { issues: toIssues(findAllIssues.errors ?? findFirstIssue.errors) };
  };
  return (given) => {
    try {
      return validate(given);
    } catch (thrown) {
      if (thrown instanceof CheckTooCostly) return { issues: [{ message: thrown.message }] };
      // A schema that refers to itself in a circle overflows the stack.
      if (lenient && thrown instanceof RangeError) return { value: given };
      throw thrown;
    }
  };
}

function timedTest(source: string): Pattern['test'] {
  const pattern = lenientRegExp(source);
  return (text) => {
    requireTimeLimit();
    return pattern.test(text);
  };
}

interface ForeignOptions {
  /** Refuses an argument that the schema doesn't name, unless it says outright that it takes others. */
  unknownArguments?: 'refuse';
}

/** A schema that describes another service's input. */
export function foreignSchema(schema: JsonSchema, options: ForeignOptions = {}): ForeignSchema {
  return new ForeignSchema(schema, options);
}

/**
 * An upstream service's schema. The service validates its own input, so this schema is lenient and fills in no defaults.
 * If the schema can't be compiled, it accepts every call. It is compiled on first use.
 */
export class ForeignSchema implements StandardSchemaV1, StandardJSONSchemaV1 {
  readonly '~standard' = {
    version: 1 as const,
    vendor: 'toolyard',
    validate: (value: unknown) => this.#validate(value),
    jsonSchema: { input: () => this.#json, output: () => this.#json },
  };
  #mended: JsonSchema | undefined;
  #repairer: Repairer | undefined;
  #check: Validator | undefined;
  #findUnknown: ReturnType<typeof unknownArgumentFinder>;

  constructor(
    readonly written: JsonSchema,
    readonly options: ForeignOptions,
  ) {}

  /** Converts each value that has the wrong type and only one sensible conversion. The result may still be invalid. */
  repair(input: unknown): unknown {
    this.#repairer ??= new Repairer(this.#json);
    return this.#repairer.repair(input);
  }

  get #json(): JsonSchema {
    try {
      this.#mended ??= makeDefaultsOptional(mendSchema(this.written));
    } catch {
      this.#mended = { type: 'object', additionalProperties: true };
    }
    return this.#mended;
  }

  #validate(given: unknown): StandardSchemaV1.Result<unknown> {
    this.#check ??= this.#compile();
    let value = given;
    let { issues = [] } = this.#check(value);
    if (issues.length > 0) value = this.repair(given);
    if (value !== given) ({ issues = [] } = this.#check(value));

    const unknown = (isObject(value) && this.#findUnknown?.(value)) || [];
    if (unknown.length === 0) return issues.length > 0 ? { issues } : { value };
    const named = new Set(unknown.map(({ path }) => path?.[0]));
    return { issues: [...unknown, ...issues.filter(({ path }) => !named.has(path?.[0]))] };
  }

  #compile(): Validator {
    if (this.options.unknownArguments === 'refuse') this.#findUnknown = unknownArgumentFinder(this.#json);
    try {
      return compileJsonSchema(this.#json, { applyDefaults: false, lenient: true });
    } catch {
      return (value) => ({ value });
    }
  }
}

function nearestNumber(value: unknown): unknown {
  return isExactNumber(value) ? Number(value) : value;
}

function restoreExactNumbers(copy: unknown, original: unknown): unknown {
  if (isExactNumber(original)) return original;
  if (typeof original !== 'object' || original === null || copy === original) return copy;
  for (const [key, item] of Object.entries(original))
    (copy as JsonObject)[key] = restoreExactNumbers((copy as JsonObject)[key], item);
  return copy;
}

function toIssues(errors: ErrorObject[] | null | undefined): StandardSchemaV1.Issue[] {
  // Where `oneOf` stands for `anyOf`, Ajv reports both.
  return (errors ?? []).filter(({ keyword, params }) => keyword !== 'oneOf' || 'passingSchemas' in params).map(toIssue);
}

function toIssue({ instancePath, keyword, params, message = 'is not valid' }: ErrorObject): StandardSchemaV1.Issue {
  const path = splitPointer(instancePath);
  if (keyword === 'required') return { path: [...path, params.missingProperty], message: 'is required' };
  if (keyword === 'additionalProperties') return { path: [...path, params.additionalProperty], message: 'is unknown' };
  return { path, message };
}
