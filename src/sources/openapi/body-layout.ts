// Works out which arguments an operation's body needs, across the media types that it may have.
import { isObject, type JsonObject } from '../../core/json.js';
import { branchesOf } from '../../core/schema/json-schema-tree.js';
import { fileSchema, withFiles } from './files.js';
import type { Body } from './media-types.js';
import { isReadOnly } from './read-only.js';
import { MAX_REFERENCED_LENGTH, type Schemas } from './schemas.js';
import { listOf, objectOf, stringOf, textOf } from './values.js';

/** How to send a body that has a file in one of its fields. */
export interface Upload {
  readonly body: Body;
  /** Its fields in the document's order, with whether each may hold a file. */
  readonly parts: ReadonlyMap<string, boolean>;
}

export interface BodyLayout {
  /** The fields that are arguments of their own. */
  readonly flat?: Fields | undefined;
  /** The schema of an argument that is the whole body. */
  readonly whole?: JsonObject | undefined;
  /** The schema of a file that may be sent in place of the usual body. */
  readonly file?: JsonObject | undefined;
  /** The schema that `flat` comes from, if it is a union. */
  readonly choices?: JsonObject | undefined;
  readonly upload?: Upload | undefined;
}

export function layOutBody([main, ...others]: readonly Body[], schemas: Schemas): BodyLayout {
  if (!main) return {};
  const schema = schemaOfBody(main, schemas);
  const own = namedFields(main, schema, schemas);
  const [patch, bytes] = ['patch', 'bytes'].map((kind) => others.find((body) => body.kind === kind));
  const wholes = [...(own ? [] : [schema]), ...(patch ? [schemaOfBody(patch, schemas)] : [])];
  const layout = {
    flat: own,
    choices: own?.hasChoices ? schema : undefined,
    whole: wholes.length > 1 ? { anyOf: wholes } : wholes[0],
    file: bytes && fileSchema(`A file to send as the whole body (${bytes.mediaType}).`),
  };

  // A URL-encoded form can't carry a file, so it is sent as multipart when the caller passes a file.
  const form = ['multipart', 'form'].map((kind) => [main, ...others].find((body) => body.kind === kind)).find(Boolean);
  const fields = form === main ? own : form && namedFields(form, schemaOfBody(form, schemas), schemas);
  if (!form || !fields) return layout;
  const properties = new Map(fields.properties);
  const parts = new Map<string, boolean>();
  for (const [name, field] of fields.properties) {
    const asFile = withFiles(field, schemas) ?? fileByEncoding(objectOf(field), objectOf(form.encoding[name]));
    if (asFile) properties.set(name, asFile);
    parts.set(name, asFile !== undefined);
  }
  const upload = { body: { ...form, kind: 'multipart' as const }, parts };
  const uploaded = { ...fields, properties };
  if (main.kind === 'multipart') return { ...layout, flat: uploaded, upload };
  if (![...parts.values()].includes(true)) return layout;
  return { ...layout, flat: own ? merge([own, uploaded], 'anyOf') : uploaded, upload };
}

function schemaOfBody({ kind, mediaType, schema }: Body, schemas: Schemas): JsonObject {
  if (kind === 'bytes') return fileSchema(schema.description);
  if (kind === 'json' || kind === 'patch') return schemas.clean(schema);
  if (kind !== 'text') return schemas.clean({ ...schema, type: 'object' });
  return schemas.clean({ type: 'string', description: schema.description ?? `The body, as ${mediaType}.` });
}

function namedFields(body: Body, schema: JsonObject, schemas: Schemas): Fields | undefined {
  const fields = body.kind === 'bytes' ? undefined : fieldsOf(schema, schemas);
  if (!fields) return undefined;
  const properties = new Map(fields.properties);
  for (const [name, field] of properties) if (isAlwaysReadOnly(field)) properties.set(name, { readOnly: true });
  if ([...properties.values()].every(isReadOnly)) return undefined;
  // A required field must be accepted even if `properties` doesn't list it.
  for (const name of fields.required.map(stringOf)) if (!properties.has(name)) properties.set(name, {});
  const isWaived = (name: unknown): boolean => branchesOf(properties.get(stringOf(name)), {}).some(isReadOnly);
  return {
    ...fields,
    properties,
    required: fields.required.filter((name) => !isWaived(name)),
    others: fields.others ?? (schemas.isBaseType(body.schema) || undefined),
  };
}

function isAlwaysReadOnly(field: unknown): boolean {
  const { allOf } = objectOf(field);
  return isReadOnly(field) || (Array.isArray(allOf) && allOf.some(isAlwaysReadOnly));
}

/** OpenAPI 3.1 may mark a file only by the media type of its part. */
function fileByEncoding(field: JsonObject, { contentType }: JsonObject): JsonObject | undefined {
  const isBinary = /^(image|audio|video)\/|^application\/(octet-stream|pdf|zip)/.test(textOf(contentType) ?? '');
  const isPlain = (field.type ?? 'string') === 'string' && !field.$ref && !field.format && !field.contentEncoding;
  return isBinary && isPlain ? { anyOf: [fileSchema(field.description), { type: 'string' }] } : undefined;
}

// Sees through `$ref`, `allOf` and `anyOf` to the fields of a body.

export interface Fields {
  readonly properties: ReadonlyMap<string, unknown>;
  readonly required: readonly unknown[];
  /** The rule for additional properties: a schema, a boolean, or undefined if there is no rule. */
  readonly others: unknown;
  /** Whether the fields come from a union. */
  readonly hasChoices?: boolean;
}

const NO_FIELDS: Fields = { properties: new Map(), required: [], others: undefined };

/** Returns undefined if the schema also accepts values that are not objects. */
function fieldsOf(root: JsonObject, schemas: Schemas): Fields | undefined {
  const known = new Map<unknown, Fields | undefined>();

  const visit = (schema: unknown): Fields | undefined => {
    // Store a placeholder first to stop cycles: a subtype often extends the union that lists it.
    if (!known.has(schema)) known.set(schema, NO_FIELDS).set(schema, collect(objectOf(schema)));
    return known.get(schema);
  };
  /** A union branch that accepts any object means that additional properties are allowed. */
  const visitChoice = (choice: unknown): Fields | undefined => {
    const fields = visit(choice);
    const isFree = objectOf(choice).type !== undefined && fields?.properties.size === 0 && fields.required.length === 0;
    return isFree ? { ...fields, others: fields.others ?? true } : fields;
  };
  const collect = (schema: JsonObject): Fields | undefined => {
    if ([schema.type ?? 'object'].flat().some((type) => type !== 'object' && type !== 'null')) return undefined;
    const own = {
      properties: new Map(Object.entries(objectOf(schema.properties))),
      required: listOf(schema.required),
      others: schema.patternProperties ? true : schema.additionalProperties,
    };
    const target = typeof schema.$ref === 'string' ? [schemas.target(schema.$ref)] : [];
    const parts = [own, ...[...target, ...listOf(schema.allOf)].map(visit)];
    const choices = listOf(schema.anyOf).filter((choice) => !isObject(choice) || choice.type !== 'null');
    if (choices.length > 0) parts.push(merge(choices.map(visitChoice), 'anyOf'));
    return merge(parts, 'allOf');
  };
  return visit(root);
}

function merge(parts: readonly (Fields | undefined)[], combinator: 'allOf' | 'anyOf'): Fields | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of parts.flatMap(({ properties }) => [...properties])) {
    if (!forms.get(name)?.push(form)) forms.set(name, [form]);
  }
  const required = [...new Set(parts.flatMap((part) => part.required))];
  const others = parts.map((part) => part.others);
  const isAll = combinator === 'allOf';
  const isClosed = isAll ? others.includes(false) : others.every((other) => other === false);
  return {
    properties: new Map([...forms].map(([name, all]) => [name, join(all, combinator)])),
    required: isAll ? required : required.filter((name) => parts.every((part) => part.required.includes(name))),
    hasChoices: (!isAll && parts.length > 1) || parts.some((part) => part.hasChoices),
    others: isClosed ? false : isAll ? others.find(Boolean) : others.some(Boolean) || undefined,
  };
}

/** Combines a field's schemas. The size can double at each level, so past the limit the field accepts anything. */
function join(forms: readonly unknown[], combinator: 'allOf' | 'anyOf'): unknown {
  if (forms.length === 1) return forms[0];
  const distinct = new Map(forms.map((form) => [JSON.stringify(form), form]));
  if (distinct.size === 1) return forms[0];
  return [...distinct.keys()].join().length > MAX_REFERENCED_LENGTH ? {} : { [combinator]: [...distinct.values()] };
}
