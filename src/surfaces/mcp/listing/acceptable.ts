import { isObject, type JsonObject } from '../../../core/json.js';
import { requirePackage } from '../../../core/require-package.js';

const SCHEMAS = {
  tool: 'ToolSchema',
  name: 'PromptSchema',
  uri: 'ResourceSchema',
  uriTemplate: 'ResourceTemplateSchema',
} as const;
/** Removing a field can make its parent invalid, such as an icon without `src`. The next pass removes the parent. */
const MAX_PASSES = 4;

/** `tool`, or the name of the field that identifies a prompt, a resource or a template. */
export type ItemKind = keyof typeof SCHEMAS;

/**
 * Another server's list item, without the fields that the official clients refuse, such as a hint that is `null`.
 * One such field fails their whole list, and with it every other source.
 */
export function acceptable(item: JsonObject, kind: ItemKind): JsonObject {
  const schema =
    requirePackage<typeof import('@modelcontextprotocol/core')>('@modelcontextprotocol/core')[SCHEMAS[kind]];
  let mended = item;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const issues = schema.safeParse(mended).error?.issues ?? [];
    if (issues.length === 0) break;
    for (const { path } of issues.toReversed()) mended = (without(mended, path) ?? mended) as JsonObject;
  }
  return mended;
}

/** Removes the field at a path. Returns `undefined` if `value` itself must go, because it is invalid or lacks the field. */
function without(value: unknown, [step, ...rest]: readonly PropertyKey[]): unknown {
  if (
    step === undefined ||
    typeof value !== 'object' ||
    value === null ||
    (value as JsonObject)[step as string] === undefined
  )
    return undefined;
  const child = without((value as JsonObject)[step as string], rest);
  if (isObject(value)) return { ...value, [step]: child };
  return (value as unknown[]).toSpliced(step as number, 1, ...(child === undefined ? [] : [child]));
}
