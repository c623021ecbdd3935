import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen } from '../async.js';
import type { Awaitable, HandlerResult } from '../definitions.js';
import { isObject } from '../json.js';
import { quote } from '../names.js';
import { isToolResult } from '../outcome.js';
import { type CompiledSchema, valueOrThrow } from './schema.js';

const MAX_NAMED_STRAYS = 3;

/** The input as the schema gives it back. */
export function checkInput(schema: CompiledSchema, input: unknown): Awaitable<unknown> {
  return andThen(schema.validate(input), (checked) =>
    checked.issues
      ? valueOrThrow(checked, 'INVALID_INPUT', 'Invalid input', straysIn(input, schema, checked.issues))
      : checked.value,
  );
}

/**
 * Most schemas ignore an unknown argument. If validation failed, that argument is probably a misspelling, so the error
 * names it.
 */
function straysIn(input: unknown, { json }: CompiledSchema, issues: readonly StandardSchemaV1.Issue[]): string {
  const { properties, additionalProperties } = json;
  if (!isObject(input) || !isObject(properties) || additionalProperties !== undefined) return '';
  const reported = new Set(issues.map(({ path }) => path?.[0]));
  const strays = Object.keys(input).filter((name) => !Object.hasOwn(properties, name) && !reported.has(name));
  return strays.length > 0 ? `. The tool lists no ${strays.slice(0, MAX_NAMED_STRAYS).map(quote).join(' or ')}.` : '';
}

/** The result with its data as the schema gives it back, so that unlisted fields don't leak. */
export async function checkOutput(schema: CompiledSchema, returned: HandlerResult): Promise<HandlerResult> {
  const check = async (value: unknown): Promise<unknown> =>
    valueOrThrow(await schema.validate(value), 'INVALID_OUTPUT', "The tool's result doesn't match its output schema");
  if (isToolResult(returned)) {
    return returned.isError ? returned : { ...returned, structuredContent: await check(returned.structuredContent) };
  }
  return returned?.success ? { ...returned, data: await check(returned.data) } : returned;
}
