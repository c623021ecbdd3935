import type { StandardSchemaV1 } from '@standard-schema/spec';
import { compile, core, safeParse, safeParseAsync, toJSONSchema } from 'zod';
import { andThen } from '../async.js';
import type { Awaitable } from '../definitions.js';
import { isBulky } from '../json.js';
import { reviveWireForms } from './wire-forms.js';

type Parsed =
  { success: true; data: unknown } | { success: false; error: { issues: readonly StandardSchemaV1.Issue[] } };
type Zod3Schema = { safeParseAsync(value: unknown): Promise<Parsed> };
type Parser = (value: unknown) => Awaitable<Parsed>;
type Validator = (value: unknown) => Awaitable<StandardSchemaV1.Result<unknown>>;

/** The schema kinds that may contain a user's async function. Other schemas use Zod's faster synchronous path. */
const MAY_BE_ASYNC = ['custom', 'pipe', 'transform', 'promise', 'property', 'map', 'set'];
/** Zod keeps about 1 kB for each issue, so a large value is checked only up to its first. */
const FIRST_ISSUE_ONLY = { abortEarly: true, async: false } as core.ParseContext<core.$ZodIssue>;

/**
 * Zod's own Standard Schema validator tries a synchronous pass first and drops the promises that it meets.
 * An async refinement would run twice, and one that rejects would end the process.
 */
export function zodValidator(schema: StandardSchemaV1): Validator {
  const parse = '_zod' in schema ? zod4Parser(schema as core.$ZodType) : zod3Parser(schema as unknown as Zod3Schema);
  return (value) =>
    andThen(parse(value), (parsed) => {
      const revived = parsed.success ? value : reviveWireForms(value, parsed.error.issues);
      return Object.is(revived, value) ? toResult(parsed) : andThen(parse(revived), toResult);
    });
}

function zod3Parser(schema: Zod3Schema): Parser {
  return (value) => schema.safeParseAsync(value);
}

function zod4Parser(schema: core.$ZodType): Parser {
  const types = typesIn(schema);
  // Dates and bigints are converted wherever an issue points, so a schema that has them needs every issue.
  const stopsEarly = (value: unknown): boolean => !types.has('date') && !types.has('bigint') && isBulky(value);
  if (MAY_BE_ASYNC.some((type) => types.has(type))) {
    return (value) => safeParseAsync(schema, value, stopsEarly(value) ? FIRST_ISSUE_ONLY : undefined);
  }
  // Zod's compiler supports only schemas of its own version, and a project may use another version.
  const compiled = schema._zod.version.minor === core.version.minor ? compile(schema) : schema;
  return (value) => {
    const parsed = safeParse(compiled, value, FIRST_ISSUE_ONLY);
    return parsed.success || stopsEarly(value) ? parsed : safeParse(schema, value);
  };
}

/** The kinds of schema and of check that `schema` is made of. */
function typesIn(schema: core.$ZodType): Set<string> {
  const types = new Set<string>();
  toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema }) {
      const { type, checks = [] } = zodSchema._zod.def;
      for (const kind of [type, ...checks.map(({ _zod }) => _zod.def.check)]) types.add(kind);
    },
  });
  return types;
}

function toResult(parsed: Parsed): StandardSchemaV1.Result<unknown> {
  return parsed.success ? { value: parsed.data } : { issues: parsed.error.issues.map(inJsonTerms) };
}

/** The caller sent JSON, which has no `undefined` or `bigint`. */
function inJsonTerms(issue: StandardSchemaV1.Issue): StandardSchemaV1.Issue {
  const message = issue.message
    .replace(/^Invalid input: /, '')
    .replace(/^expected (\w+), received undefined$/, 'is required ($1)')
    .replace(/^expected number, received bigint$/i, 'has too many digits to be held exactly as a number');
  return { ...issue, message };
}
