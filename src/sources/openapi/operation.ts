// Normalizes an operation's parameters and body across versions of the specification.
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { JSON_TYPE } from '../../platform/http-client/body.js';
import type { ApiDocument } from './document.js';
import type { Endpoint } from './endpoints.js';
import { type Body, readBodies } from './media-types.js';
import { type Serialization, STYLES } from './styles.js';
import { described, listOf, objectOf, stringOf, textOf } from './values.js';

type Location = keyof typeof STYLES;

export interface Parameter extends Serialization {
  readonly in: Location;
  readonly required: boolean;
  readonly schema: JsonObject;
}

export interface Operation {
  readonly method: string;
  readonly path: string;
  readonly parameters: readonly Parameter[];
  /** The accepted request bodies, in order of preference. */
  readonly bodies: readonly Body[];
  readonly accept: string | undefined;
}

export const PATH_VARIABLE = /\{([^{}]+)\}/g;
/** The ways to write a variable that stands for several segments: `{+x}`, `{x+}`, `{*x}` and `{x=a/*}`. */
const GREEDY_MARK = /^[+*]+|[+*]+$|=.*/gs;
const COLLECTION_STYLES: JsonObject = { ssv: 'spaceDelimited', tsv: 'tabDelimited', pipes: 'pipeDelimited' };

export function readOperation(document: ApiDocument, endpoint: Endpoint): Operation {
  const { method, operation, pathItem } = endpoint;
  const written = [...listOf(pathItem.parameters), ...listOf(operation.parameters)].map((parameter) =>
    document.dereference(parameter),
  );
  const greedy = new Set<string>();
  const path = endpoint.path.replace(PATH_VARIABLE, (_, variable: string) => {
    const isDeclared = written.some((one) => one.in === 'path' && one.name === variable);
    const name = (!isDeclared && variable.replace(GREEDY_MARK, '')) || variable;
    if (variable.search(GREEDY_MARK) !== -1) greedy.add(name);
    return `{${name}}`;
  });
  // Later declarations win: the operation's parameters override the path item's, which override implied variables.
  const variables = [...path.matchAll(PATH_VARIABLE)].map(([, name]) => name);
  const implied = variables.map((name): JsonObject => ({ name, in: 'path', schema: { type: 'string' } }));
  const declared = [
    ...new Map([...implied, ...written].map((one) => [stringOf([one.in, textOf(one.name)]), one])).values(),
  ];
  const { isSwagger } = document;
  const inBody = declared.filter((one) => one.in === 'body' || one.in === 'formData');
  const produced = isSwagger ? listOf(operation.produces ?? document.root.produces) : replyTypes(operation);
  const jsonType = produced.map(stringOf).find((type) => JSON_TYPE.test(type) && !type.includes('*'));
  return {
    method,
    path,
    parameters: declared
      .filter((one) => !inBody.includes(one) && (one.in !== 'path' || variables.includes(stringOf(one.name))))
      .map((one) => readParameter(isSwagger ? upgradeParameter(one) : one))
      .map((one) => (one.in === 'path' && greedy.has(one.name) ? { ...one, keepsSlashes: true } : one)),
    bodies: readBodies(
      document,
      method,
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
  const keepsEscapes = written['x-ms-skip-url-encoding'] === true || written.allowReserved === true;
  return {
    name,
    style,
    explode: typeof written.explode === 'boolean' ? written.explode : style === 'form',
    asJson: Object.keys(objectOf(written.content)).some((type) => JSON_TYPE.test(type)),
    keepsSlashes: keepsEscapes || written['x-multi-segment'] === true,
    keepsEscapes,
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

function replyTypes({ responses }: JsonObject): string[] {
  return Object.entries(objectOf(responses)).flatMap(([status, reply]) =>
    status.startsWith('2') ? Object.keys(objectOf(objectOf(reply).content)) : [],
  );
}

/** In Swagger 2.0, schema keywords sit on the parameter itself, and lists are comma-separated by default. */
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
