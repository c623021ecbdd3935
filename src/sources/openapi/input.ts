// Lays an operation's parameters and body out as one flat object.
import type { JsonObject } from '../../core/json.js';
import { fieldsOf } from './fields.js';
import { fileSchema } from './files.js';
import type { Body, Operation, Parameter } from './operation.js';
import type { Schemas } from './schemas.js';
import { objectOf } from './values.js';

/** Where each argument goes. The maps are by argument name. */
export interface Input {
  readonly schema: JsonObject;
  readonly parameters: ReadonlyMap<string, Parameter>;
  /** The argument that is the whole body. Without one, all that is no parameter is a field of the body. */
  readonly wholeBody: string | undefined;
  readonly fields: ReadonlyMap<string, string>;
  /** The fields that hold files, by their own names. */
  readonly files: ReadonlySet<string>;
  /** What an optional body must have once it is sent. */
  readonly neededInBody: readonly string[];
}

/** Of two with one name, the earlier keeps it. */
const PRECEDENCE = ['path', 'query', 'header', 'cookie'];

export function layOutInput({ parameters: declared, body }: Operation, schemas: Schemas): Input {
  const bodySchema = body && schemaOfBody(body, schemas);
  const found = bodySchema && body.kind !== 'bytes' ? fieldsOf(bodySchema, schemas) : undefined;
  const flat = found?.properties.size ? found : undefined;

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
    parameters.set(add(parameter.name, parameter.in, schemas.clean(parameter.schema), parameter.required), parameter);
  }

  const fields = new Map<string, string>();
  const files = new Set<string>();
  const neededInBody: string[] = [];
  for (const [name, schema] of flat?.properties ?? []) {
    const upload = body?.kind === 'multipart' ? asUpload(objectOf(schema), schemas) : undefined;
    const isNeeded = flat?.required.includes(name) === true;
    const argument = add(name, 'body', upload ?? schema, isNeeded && body?.required === true);
    fields.set(argument, name);
    if (upload) files.add(name);
    if (isNeeded && !body?.required) neededInBody.push(argument);
  }
  const wholeBody = bodySchema && !flat ? add('body', 'request', bodySchema, body.required) : undefined;

  const others = flat ? flat.others : false;
  const schema = schemas.bundle({
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    ...(others !== undefined && { additionalProperties: others }),
  });
  return { schema, parameters, wholeBody, fields, files, neededInBody };
}

function schemaOfBody({ kind, mediaType, schema }: Body, schemas: Schemas): JsonObject {
  if (kind === 'bytes') return fileSchema(schema.description);
  if (kind === 'json') return schemas.clean(schema);
  if (kind !== 'text') return schemas.clean({ ...schema, type: 'object' });
  return schemas.clean({ type: 'string', description: schema.description ?? `The body, as ${mediaType}.` });
}

/** The schema for a multipart field that holds a file, or a list of them. */
function asUpload(field: JsonObject, schemas: Schemas): JsonObject | undefined {
  const resolve = (schema: JsonObject): JsonObject =>
    typeof schema.$ref === 'string' ? { ...schemas.target(schema.$ref), ...schema } : schema;
  const isFile = ({ format, contentMediaType, contentEncoding, anyOf }: JsonObject): boolean =>
    format === 'binary' ||
    (contentMediaType !== undefined && contentEncoding === undefined) ||
    (Array.isArray(anyOf) && anyOf.some((choice) => choice.format === 'binary'));
  const schema = resolve(field);
  if (isFile(schema)) return fileSchema(schema.description);
  return isFile(resolve(objectOf(schema.items))) ? { type: 'array', items: fileSchema(schema.description) } : undefined;
}
