// Writes a value in one of OpenAPI's parameter styles.
import { isContainer, isObject, stringifyJson } from '../../core/json.js';

const DELIMITED = ['spaceDelimited', 'pipeDelimited', 'tabDelimited'] as const;
/** The styles that each location allows, its default first. */
export const STYLES = {
  path: ['simple', 'label', 'matrix', ...DELIMITED],
  query: ['form', 'deepObject', ...DELIMITED],
  header: ['simple', ...DELIMITED],
  cookie: ['form'],
} as const;
const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

export interface Serialization {
  readonly name: string;
  readonly style: string;
  readonly explode: boolean;
  /** The whole value is sent as JSON text. */
  readonly asJson?: boolean;
  /** A path variable that stands for several segments. */
  readonly keepsSlashes?: boolean;
  /** The caller has already percent-encoded the value. */
  readonly keepsEscapes?: boolean;
}

type Encode = (text: string) => string;

/** For a path or a header. */
export function writeInline(how: Serialization, given: unknown, encode: Encode): string {
  const { style, explode } = how;
  const value = how.asJson ? stringifyJson(given) : given;
  if (style === 'matrix') return `;${writePairs(how, given, encode).join(';')}`;
  const prefix = style === 'label' ? '.' : '';
  if (!isContainer(value)) return prefix + encode(String(value));
  if (!explode) return prefix + joined(value, style, encode);
  const parts = isObject(value) ? pairsOf(value, encode) : itemsOf(value).map((item) => encode(scalarText(item)));
  return prefix + parts.join(prefix || ',');
}

/** Each `name=value`, for a query, a form or a cookie. */
export function writePairs(how: Serialization, given: unknown, encode: Encode): string[] {
  const { name, style, explode } = how;
  const value = how.asJson ? stringifyJson(given) : given;
  if (!isContainer(value)) return [`${encode(name)}=${encode(String(value))}`];
  if (style === 'deepObject') return deepPairs(name, value, encode);
  if (!explode) return itemsOf(value).length > 0 ? [`${encode(name)}=${joined(value, style, encode)}`] : [];
  return pairsOf(isObject(value) ? value : { [name]: value }, encode);
}

/** OpenAPI's styles don't define nested values, so those are written as JSON. */
export function scalarText(value: unknown): string {
  return isContainer(value) ? stringifyJson(value) : String(value);
}

function joined(value: unknown, style: string, encode: Encode): string {
  const delimiter = DELIMITERS[style];
  return itemsOf(value)
    .map((item) => encode(scalarText(item)))
    .join(delimiter ? encode(delimiter) : ',');
}

function itemsOf(value: unknown): unknown[] {
  return isObject(value) ? Object.entries(value).flatMap((entry) => (isSet(entry[1]) ? entry : [])) : setItems(value);
}

function pairsOf(fields: object, encode: Encode): string[] {
  return Object.entries(fields).flatMap(([key, field]) =>
    setItems(field).map((item) => `${encode(key)}=${encode(scalarText(item))}`),
  );
}

function deepPairs(name: string, value: unknown, encode: Encode): string[] {
  if (!isSet(value)) return [];
  if (!isContainer(value)) return [`${encode(name)}=${encode(String(value))}`];
  return Object.entries(value).flatMap(([key, item]) => deepPairs(`${name}[${key}]`, item, encode));
}

function setItems(value: unknown): unknown[] {
  return [value].flat().filter(isSet);
}

/** Only JSON can represent `null`, so other formats omit it. */
export function isSet(value: unknown): value is NonNullable<unknown> {
  return value !== undefined && value !== null;
}
