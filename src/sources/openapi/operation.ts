// What an operation takes, in one form for every version of the specification.
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { JSON_TYPE } from '../../platform/http-client/body.js';
import type { ApiDocument } from './document.js';
import type { Endpoint } from './endpoints.js';
import { type Serialization, STYLES } from './styles.js';
import { listOf, objectOf, stringOf, textOf } from './values.js';

type Location = keyof typeof STYLES;

export interface Parameter extends Serialization {
  readonly in: Location;
  readonly required: boolean;
  readonly schema: JsonObject;
}

export interface Body {
  readonly kind: 'json' | 'form' | 'multipart' | 'text' | 'bytes';
  readonly mediaType: string;
  readonly required: boolean;
  readonly schema: JsonObject;
  /** By field: `style` and `explode` in a form, `contentType` in a multipart body. */
  readonly encoding: JsonObject;
}

export interface Operation {
  readonly method: string;
  readonly path: string;
  readonly parameters: readonly Parameter[];
  readonly body: Body | undefined;
  readonly accept: string | undefined;
}

export const PATH_VARIABLE = /\{([^{}]+)\}/g;
/** Best first, for an operation that takes several. */
const BODY_KINDS: readonly [Body['kind'], RegExp][] = [
  ['json', /^application\/json\s*(;|$)/i],
  ['json', JSON_TYPE],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\/form-data/i],
  ['text', /^text\/|[/+](xml|yaml|x-yaml|x-ndjson|graphql)\b/i],
  ['bytes', /^/],
];
const COLLECTION_STYLES: JsonObject = { ssv: 'spaceDelimited', tsv: 'tabDelimited', pipes: 'pipeDelimited' };

export function readOperation(document: ApiDocument, { method, path, operation, pathItem }: Endpoint): Operation {
  const written = [...listOf(pathItem.parameters), ...listOf(operation.parameters)].map((parameter) =>
    document.dereference(parameter),
  );
  // The last one wins: an operation's over its path's, and either over a variable that nothing declares.
  const variables = [...path.matchAll(PATH_VARIABLE)].map(([, name]) => name);
  const implied = variables.map((name): JsonObject => ({ name, in: 'path', schema: { type: 'string' } }));
  const declared = [
    ...new Map([...implied, ...written].map((one) => [stringOf([one.in, textOf(one.name)]), one])).values(),
  ];
  const isSwagger = !('openapi' in document.root);
  const inBody = declared.filter((one) => one.in === 'body' || one.in === 'formData');
  const produced = isSwagger ? listOf(operation.produces ?? document.root.produces) : replyTypes(operation);
  const jsonType = produced.map(stringOf).find((type) => JSON_TYPE.test(type) && !type.includes('*'));
  return {
    method,
    path,
    parameters: declared
      .filter((one) => !inBody.includes(one) && (one.in !== 'path' || variables.includes(stringOf(one.name))))
      .map((one) => readParameter(isSwagger ? upgradeParameter(one) : one)),
    body: readBody(
      isSwagger
        ? upgradeBody(inBody, listOf(operation.consumes ?? document.root.consumes).map(stringOf))
        : document.dereference(operation.requestBody),
    ),
    accept: jsonType && `${jsonType}, */*;q=0.8`,
  };
}

export function readSerialization(name: string, location: Location, written: JsonObject): Serialization {
  const styles: readonly string[] = STYLES[location];
  const style = stringOf(written.style ?? styles[0]);
  if (!styles.includes(style)) throw new Error(`${quote(name)} can't have the style ${quote(style)} in a ${location}.`);
  return {
    name,
    style,
    explode: typeof written.explode === 'boolean' ? written.explode : style === 'form',
    asJson: Object.keys(objectOf(written.content)).some((type) => JSON_TYPE.test(type)),
    keepsSlashes: written['x-multi-segment'] === true,
  };
}

function readParameter(written: JsonObject): Parameter {
  const name = textOf(written.name);
  if (!name) throw new Error('A parameter has no name.');
  if (!Object.hasOwn(STYLES, stringOf(written.in))) {
    throw new Error(`The parameter ${quote(name)} is not in the path, the query, a header or a cookie.`);
  }
  const location = written.in as Location;
  const [media] = Object.values(objectOf(written.content));
  return {
    ...readSerialization(name, location, written),
    in: location,
    required: location === 'path' || written.required === true,
    schema: described(written.schema ?? objectOf(media).schema, written),
  };
}

function readBody(written: JsonObject): Body | undefined {
  const content = objectOf(written.content);
  for (const [kind, pattern] of BODY_KINDS) {
    const mediaType = Object.keys(content).find((type) => pattern.test(type));
    if (mediaType === undefined) continue;
    const { schema, encoding } = objectOf(content[mediaType]);
    const body = {
      required: written.required === true,
      schema: described(schema, written),
      encoding: objectOf(encoding),
    };
    if (!mediaType.includes('*')) return { ...body, kind, mediaType };
    // A range such as `*/*` names no type to send, so the schema decides.
    if (kind === 'text') return { ...body, kind, mediaType: 'text/plain' };
    return kind === 'json' || (schema && body.schema.type !== 'string')
      ? { ...body, kind: 'json', mediaType: 'application/json' }
      : { ...body, kind, mediaType: 'application/octet-stream' };
  }
  return undefined;
}

function replyTypes({ responses }: JsonObject): string[] {
  return Object.entries(objectOf(responses)).flatMap(([status, reply]) =>
    status.startsWith('2') ? Object.keys(objectOf(objectOf(reply).content)) : [],
  );
}

function described(schema: unknown, { description }: JsonObject): JsonObject {
  return description ? { ...objectOf(schema), description } : objectOf(schema);
}

/** A Swagger 2.0 parameter is its own schema, and its lists are comma-separated unless it says otherwise. */
function upgradeParameter(parameter: JsonObject): JsonObject {
  const { required: _required, schema, ...own } = parameter;
  const format = stringOf(parameter.collectionFormat);
  return { ...parameter, schema: schema ?? own, style: COLLECTION_STYLES[format], explode: format === 'multi' };
}

function upgradeBody(parameters: readonly JsonObject[], consumes: readonly string[]): JsonObject {
  const whole = parameters.find((parameter) => parameter.in === 'body');
  if (whole) {
    const types = consumes.length > 0 ? consumes : ['application/json'];
    return { ...whole, content: Object.fromEntries(types.map((type) => [type, { schema: whole.schema }])) };
  }
  if (parameters.length === 0) return {};

  const fields = parameters.map((field): [string, JsonObject] => [stringOf(field.name), upgradeParameter(field)]);
  const required = fields.filter(([, field]) => field.required === true).map(([name]) => name);
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, field.schema]));
  const isMultipart =
    fields.some(([, { type }]) => type === 'file') || consumes.some((type) => type.startsWith('multipart/form-data'));
  const media = {
    schema: { type: 'object', properties, required, additionalProperties: false },
    encoding: Object.fromEntries(fields),
  };
  return {
    required: required.length > 0,
    content: { [isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded']: media },
  };
}
