import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { ServiceRequest } from '../../platform/http-client/types.js';
import { encodeSegment, percentEncode } from '../../platform/http-client/url.js';
import { encodeBody, type FileTest } from './body.js';
import { withDefaults } from './defaults.js';
import { type FileArgument, isFile } from './files.js';
import type { Input } from './input.js';
import type { Body } from './media-types.js';
import { type Operation, PATH_VARIABLE, type Parameter, readSerialization } from './operation.js';
import { isSet, writeInline, writePairs } from './styles.js';
import { objectOf } from './values.js';

/** Matches the encodings to undo: the `%` of an existing escape, and `$&+,:=@`, which are legal in a path. */
const KEPT_AS_GIVEN = /%25(?=[\da-f]{2})|%(?:24|26|2B|2C|3A|3D|40)/gi;
/** Matches the encodings of the characters that RFC 6265 allows in a cookie's value, except `%`. */
const LEGAL_IN_COOKIE = /%(?:2[1346-9ABF]|3[AC-F]|40|5[BDE]|60|7[B-D])/g;

type Field = [name: string, value: unknown];

export type BuildRequest = (args: JsonObject) => ServiceRequest;

/** Precomputes everything that doesn't depend on the arguments. */
export function compileRequest({ method, path: template, bodies, accept }: Operation, input: Input): BuildRequest {
  const parameters = [...input.parameters];
  const writePath = compilePath(template, parameters);
  const others = parameters.filter(([, parameter]) => parameter.in !== 'path');

  const hasDefaults = JSON.stringify(input.schema).includes('"default":');
  const isField = (argument: string): boolean =>
    !input.parameters.has(argument) && argument !== input.wholeBody && argument !== input.wholeFile;
  const holdsFile: FileTest = (field, value): value is FileArgument =>
    isFile(value) && (input.upload?.parts.get(field) ?? ('text' in value || 'base64' in value));

  return (given) => {
    const hasFields = Object.keys(given).some((argument) => isField(argument) && given[argument] !== undefined);
    const args = hasDefaults ? withDefaults(given, input.schema, hasFields ? input.neededInBody : []) : given;
    let path = writePath(args);
    const addToQuery = (pair: string): void => {
      path += (path.includes('?') ? '&' : '?') + pair;
    };
    const headers: Record<string, string> = accept ? { accept } : {};
    for (const [argument, parameter] of others) {
      const value = args[argument];
      if (!isSet(value) || !Object.hasOwn(args, argument)) continue;
      if (parameter.in === 'header') {
        headers[parameter.name.toLowerCase()] = headerText(argument, writeInline(parameter, value, String));
        continue;
      }
      for (const pair of writePairs(parameter, value, percentEncode)) {
        if (parameter.in === 'query') addToQuery(pair);
        else headers.cookie = headers.cookie ? `${headers.cookie}; ${cookieOf(pair)}` : cookieOf(pair);
      }
    }

    const fields = Object.entries(args)
      .filter(([argument, value]) => isField(argument) && value !== undefined)
      .map(([argument, value]): Field => [input.fields.get(argument) ?? argument, value]);
    const { body, value, unplaced = [] } = chooseBody(bodies, input, args, fields);
    for (const [name, value] of unplaced) {
      if (isSet(value)) writePairs(readSerialization(name, 'query', {}), value, percentEncode).forEach(addToQuery);
    }
    if (!body) return { method, path, headers };
    const isChosen = input.choices && body === bodies[0] && isObject(value);
    const { contentType, content } = encodeBody(body, isChosen ? withDefaults(value, input.choices) : value, holdsFile);
    headers['content-type'] = contentType;
    return { method, path, headers, body: content };
  };
}

function compilePath(template: string, parameters: readonly [string, Parameter][]): (args: JsonObject) => string {
  // Documents use a fragment to distinguish operations that share a path. It is never sent.
  const pieces = template.replace(/#.*/s, '').split(PATH_VARIABLE);
  const writers = pieces.map((piece, index): ((args: JsonObject) => string) => {
    const variable = index % 2 === 1 && parameters.find(([, one]) => one.in === 'path' && one.name === piece);
    if (!variable) return () => piece;
    const [argument, parameter] = variable;
    const encode = parameter.keepsSlashes ? segmentsEncoder(parameter, pieces[index - 1] ?? '') : encodeSegment;
    return (args) => {
      const value = args[argument];
      const text = isSet(value) && value !== '' ? writeInline(parameter, value, encode) : '';
      // With an empty segment, the request could reach a different operation.
      if (text === '' || text === '.') throw new ToolError('INVALID_INPUT', `${argument}: must not be empty`);
      return text;
    };
  });
  return (args) => {
    let path = '';
    for (const write of writers) path += write(args);
    return path;
  };
}

/** `before` is the text of the template that leads up to the value. */
function segmentsEncoder({ keepsEscapes }: Parameter, before: string): (text: string) => string {
  const encode = (segment: string): string => {
    const encoded = segment && encodeSegment(segment);
    return keepsEscapes ? encoded.replace(KEPT_AS_GIVEN, decodeURIComponent) : encoded;
  };
  // Avoid a double slash: an Azure scope starts with a slash, and the template already has one before it.
  return (text) => (before.endsWith('/') ? text.replace(/^\/+/, '') : text).split('/').map(encode).join('/');
}

/** Many servers don't decode cookies, so a value such as a base64 token must arrive as it was given. */
function cookieOf(pair: string): string {
  return pair.replace(/=.*/, (value) => value.replace(LEGAL_IN_COOKIE, decodeURIComponent));
}

function headerText(argument: string, text: string): string {
  if (/^[\t -~]*$/.test(text)) return text;
  throw new ToolError('INVALID_INPUT', `${argument}: goes in a header, so it must be one line of ASCII`);
}

/** Picks the body that suits the arguments. `unplaced` lists the fields that this body can't hold. */
function chooseBody(
  bodies: readonly Body[],
  { wholeBody, wholeFile, upload, fields: declared }: Input,
  args: JsonObject,
  fields: readonly Field[],
): { body?: Body | undefined; value?: unknown; unplaced?: readonly Field[] } {
  const [main] = bodies;
  const ofKind = (kind: Body['kind']): Body | undefined => bodies.find((body) => body.kind === kind);
  const [whole, file] = [wholeBody, wholeFile].map((argument) => (argument === undefined ? undefined : args[argument]));
  const field = [...declared.keys()].find((argument) => args[argument] !== undefined);
  const ways = [whole !== undefined && wholeBody, isSet(file) && wholeFile, field].filter(Boolean);
  if (ways.length > 1)
    throw new ToolError(
      'INVALID_INPUT',
      `Give only one of ${ways.join(' and ')}, because each of them sets the request body.`,
    );

  if (isSet(file)) return { body: ofKind('bytes'), value: file, unplaced: fields };
  const hasFields = main?.kind === 'json' || main?.kind === 'form' || main?.kind === 'multipart';
  if (whole !== undefined && !(hasFields && isObject(whole))) {
    const isPatch = Array.isArray(whole) && whole.every((step) => isObject(step) && 'op' in step);
    return { body: (isPatch && ofKind('patch')) || main, value: whole, unplaced: fields };
  }
  const hasFile = fields.some(([name, value]) => upload?.parts.get(name) && [value].flat().some(isFile));
  if (upload && (hasFile || main?.kind === 'multipart' || (field && wholeBody && !ofKind('patch')))) {
    const given = new Map(fields);
    const ordered = [...upload.parts.keys()].filter((name) => given.has(name)).map((name) => [name, given.get(name)]);
    if (fields.length > 0 || main?.required)
      return { body: upload.body, value: Object.fromEntries([...ordered, ...fields]) };
  }
  if (!hasFields || (whole === undefined && fields.length === 0 && !main.required)) return { unplaced: fields };
  const repeated = fields.find(([name]) => Object.hasOwn(objectOf(whole), name));
  if (repeated) throw new ToolError('INVALID_INPUT', `${repeated[0]}: is given in ${wholeBody} too`);
  return { body: main, value: { ...objectOf(whole), ...Object.fromEntries(fields) } };
}
