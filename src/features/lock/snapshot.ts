// Normalizes a source's definitions, so that only a change in meaning shows up as a difference.
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Entry, type Offer, toEntry } from '../../core/catalogue/entry.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { editSchema } from '../../core/schema/json-schema-tree.js';
import { CompiledSchema } from '../../core/schema/schema.js';

/** One source's tools, prompts and instructions, by labels such as `tool read_file`. */
export type Snapshot = ReadonlyMap<string, JsonObject>;
type Item = [label: string, fields: JsonObject];

const PERSONAL = 'personal ';
const FIELD_DEFAULTS = { description: '', annotations: {}, _meta: {}, icons: [], arguments: [], execution: {} };
const HINT_DEFAULTS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
const SCHEMA_DEFAULTS = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  description: '',
  properties: {},
  required: [],
  additionalProperties: true,
  items: {},
  minItems: 0,
  minLength: 0,
  minProperties: 0,
  uniqueItems: false,
  nullable: false,
  deprecated: false,
  readOnly: false,
  writeOnly: false,
};

const items = new WeakMap<Entry, Item>();

/** Whether the item is listed to only some people. */
export function isPersonal(label: string): boolean {
  return label.startsWith(PERSONAL);
}

export function snapshotOf({ entries = [], instructions }: Offer, redactor: Redactor): Snapshot {
  const offered = [...(instructions ? [instructions] : []), ...entries.map(toEntry)];
  return new Map(offered.map((one) => itemOf(one, redactor)).filter((item) => item !== undefined));
}

/** Returns `undefined` for a resource, because resources change with a server's data. */
export function itemOf(offered: Entry | string, redactor: Redactor): Item | undefined {
  if (typeof offered === 'string') return ['instructions', { text: redactor.text(offered) }];
  const { definition, localName = definition.name, viewers } = offered;
  if ('uri' in definition) return undefined;
  let item = items.get(offered);
  if (!item) {
    const label = `${'handler' in definition ? 'tool' : 'prompt'} ${localName}`;
    const fields = withSortedKeys(withoutDefaults(JSON.parse(redactor.json(stringifyJson(fieldsOf(offered))))));
    // People may see different definitions under the same name, so each version is a separate item.
    item = [viewers ? `${PERSONAL}${label} ${digestOf(fields)}` : label, fields];
    items.set(offered, item);
  }
  return item;
}

export function withSortedKeys<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withSortedKeys) as T;
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])])) as T;
}

function digestOf(fields: JsonObject): string {
  return hash('sha256', JSON.stringify(fields)).slice(0, 32);
}

function fieldsOf({ listing, definition, route }: Entry): JsonObject {
  if (listing) return { ...listing, name: undefined };
  const fields: JsonObject = { ...definition, name: undefined, metadata: undefined, category: undefined, route };
  if (!('handler' in definition)) return fields;
  const inputSchema = definition.inputSchema && new CompiledSchema(definition.inputSchema, 'input').written;
  const outputSchema = definition.outputSchema && new CompiledSchema(definition.outputSchema, 'output').written;
  return { ...fields, inputSchema, outputSchema };
}

function withoutDefaults(given: JsonObject): JsonObject {
  const fields = { ...given };
  fields.annotations &&= without(HINT_DEFAULTS, fields.annotations);
  fields.execution &&= without({ taskSupport: 'forbidden' }, fields.execution);
  if (Array.isArray(fields.arguments)) {
    fields.arguments = fields.arguments.map((argument) => without({ required: false, description: '' }, argument));
  }
  for (const key of ['inputSchema', 'outputSchema']) {
    const schema = fields[key];
    if (isObject(schema)) fields[key] = editSchema(schema, plainNode);
  }
  return without(FIELD_DEFAULTS, fields);
}

function plainNode(node: JsonObject): JsonObject {
  if (Array.isArray(node.required)) node.required = node.required.toSorted();
  if (isDeepStrictEqual(node.additionalProperties, {})) node.additionalProperties = true;
  return without(SCHEMA_DEFAULTS, node);
}

function without<T>(defaults: JsonObject, value: T): T {
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(
    ([key, one]) => one !== undefined && !isDeepStrictEqual(one, defaults[key]),
  );
  return Object.fromEntries(kept) as T;
}
