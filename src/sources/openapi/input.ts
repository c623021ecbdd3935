// Lays an operation's parameters and body out as one flat object.
import { isObject, type JsonObject } from '../../core/json.js';
import { escapeRegExp } from '../../core/names.js';
import { editSchema, normalizeNode } from '../../core/schema/json-schema-tree.js';
import { layOutBody, type Upload } from './body-layout.js';
import { MERGE_PATCH } from './media-types.js';
import type { Operation, Parameter } from './operation.js';
import { isReadOnly, withoutReadOnly } from './read-only.js';
import type { Schemas } from './schemas.js';
import { listOf, objectOf, textOf } from './values.js';

/** Where each argument goes. The maps are by argument name. */
export interface Input {
  readonly schema: JsonObject;
  readonly parameters: ReadonlyMap<string, Parameter>;
  /** The argument that is the whole body. */
  readonly wholeBody: string | undefined;
  /** The argument that is a file to send in place of the usual body. */
  readonly wholeFile: string | undefined;
  readonly fields: ReadonlyMap<string, string>;
  readonly upload: Upload | undefined;
  /** The body's schema, if it is a union. Each branch may have its own defaults. */
  readonly choices: JsonObject | undefined;
  /** The fields that become required if an optional body is sent. */
  readonly neededInBody: readonly string[];
}

/** If two parameters share a name, the one whose location comes first here keeps it. */
const PRECEDENCE = ['path', 'query', 'header', 'cookie'];

export function layOutInput(
  { parameters: declared, bodies }: Operation,
  schemas: Schemas,
  isCredential: (name: string) => boolean,
): Input {
  const layout = layOutBody(bodies, schemas);
  const { flat, whole, file, upload } = layout;
  const [body] = bodies;
  // If the body can be passed in several ways, none of those arguments is required.
  const needsBody = body?.required === true && [flat, whole, file].filter(Boolean).length === 1;

  const ownNames = new Set([...declared.map(({ name }) => name), ...(flat?.properties.keys() ?? [])]);
  const properties = new Map<string, unknown>();
  const required: string[] = [];
  const add = (name: string, place: string, schema: unknown, isRequired: boolean): string => {
    let argument = name;
    while (properties.has(argument) || (argument !== name && ownNames.has(argument))) argument = `${place}_${argument}`;
    properties.set(argument, schema);
    if (isRequired) required.push(argument);
    return argument;
  };

  const parameters = new Map<string, Parameter>();
  for (const parameter of declared.toSorted((a, b) => PRECEDENCE.indexOf(a.in) - PRECEDENCE.indexOf(b.in))) {
    const { name, in: place } = parameter;
    const schema = schemas.clean(parameter.schema);
    const isWaived = parameter.required && place !== 'path' && isCredential(name);
    parameters.set(
      add(name, place, isWaived ? asCredential(schema) : schema, parameter.required && !isWaived),
      parameter,
    );
  }

  const fields = new Map<string, string>();
  const neededInBody: string[] = [];
  const readOnly: string[] = [];
  for (const [name, schema] of flat?.properties ?? []) {
    if (isReadOnly(schema)) {
      if (!properties.has(name)) readOnly.push(name);
      continue;
    }
    const isDemanded = flat?.required.includes(name) === true;
    const isWaived = isDemanded && isCredential(name);
    const isNeeded = isDemanded && !isWaived;
    const argument = add(name, 'body', isWaived ? asCredential(objectOf(schema)) : schema, isNeeded && needsBody);
    fields.set(argument, name);
    if (isNeeded && !needsBody) neededInBody.push(argument);
  }
  const wholeBody = whole && add('body', 'request', whole, needsBody);
  const wholeFile = file && add('file', 'request', file, false);

  const choices = layout.choices && schemas.bundle(layout.choices);
  const others = flat ? flat.others : false;
  const schema = schemas.bundle({
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    // Accept read-only fields without listing them, so that a caller can send back an object that it fetched.
    ...(readOnly.length > 0 && { patternProperties: { [`^(${readOnly.map(escapeRegExp).join('|')})$`]: {} } }),
    ...(others !== undefined && { additionalProperties: others }),
  });
  const listed = withoutReadOnly(schema);
  return {
    schema: MERGE_PATCH.test(body?.mediaType ?? '') ? withRemovals(listed) : listed,
    parameters,
    wholeBody,
    wholeFile,
    fields,
    upload,
    choices,
    neededInBody,
  };
}

/** Makes optional fields nullable. In a merge patch `null` removes a field, so it must not be dropped. */
function withRemovals(schema: JsonObject): JsonObject {
  return editSchema(schema, (node) => {
    if (!isObject(node.properties)) return node;
    const fields = Object.entries(node.properties).map(([name, field]) => {
      const isRemovable = isObject(field) && !listOf(node.required).includes(name);
      return [name, isRemovable ? normalizeNode({ ...field, nullable: true }) : field];
    });
    return { ...node, properties: Object.fromEntries(fields) };
  });
}

function asCredential(schema: JsonObject): JsonObject {
  const hint = 'If this is the credential for signing in, leave it out: the gateway sends that.';
  return { ...schema, description: [textOf(schema.description), hint].filter(Boolean).join(' ') };
}
