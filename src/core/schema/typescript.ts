// Writes JSON Schemas as TypeScript. It uses a looser type for anything that TypeScript can't express or that exceeds
// the budget.
import { isObject, type JsonObject, stringifyJson } from '../json.js';
import type { JsonSchema } from './json-schema.js';
import { normalizeNode, referredBy } from './json-schema-tree.js';

/** The maximum nesting of references, arrays and unions with no object between them. */
const MAX_NESTING = 32;
/**
 * The maximum length of one type, without its objects' fields. Unions that share branches could otherwise double at
 * each level.
 */
const MAX_OUTLINE_LENGTH = 100_000;
const MORE = '/*…*/';
const INDEX = '[key:string]';
/** Where an object is cut short, these are the fields that a reader most likely wants. */
const IDENTIFYING = ['name', 'login', 'username', 'title', 'id', 'number', 'key', 'path', 'sha', 'state', 'body'];
const SCALARS = new Map(['string', 'number', 'boolean', 'null'].map((name) => [name, name]))
  .set('integer', 'number')
  .set('js:Date', 'Date')
  .set('js:bigint', 'bigint');
/** The global types that the output uses, which an alias must not shadow. */
const GLOBALS = ['Promise', 'Date'];
/** An object that is nested deeper than this gets an alias, which bounds the indentation and the recursion. */
const MAX_INLINE_DEPTH = 32;

interface TypeOptions {
  /** About how many characters the type may take. The top levels get them first. */
  readonly budget: number;
  /** The comment for a field, given its key and the object that holds it. Comments have a budget of the same size. */
  comment?(field: JsonObject, key: string, holder: JsonObject): string;
}

interface Field {
  readonly key: string;
  readonly schema: unknown;
}

/** An object type. Its fields are read only as they are shown, so a giant costs no more than its budget. */
interface Shape {
  readonly kind: 'object';
  readonly schema: JsonObject;
  readonly fields: readonly Field[];
  readonly shown: { readonly note: string; readonly key: string; readonly type: Type }[];
  readonly title: string;
  uses: number;
  alias?: string;
}

interface Compound {
  readonly kind: '|' | '&' | 'array';
  readonly parts: readonly Type[];
  readonly length: number;
}

type Type = string | Shape | Compound;

interface Scope extends TypeOptions {
  readonly root: JsonSchema;
}

/** Writes types that go in one text. An object that is used twice, or holds itself, is declared once by name. */
export class TypeWriter {
  readonly #types = new Map<object, Type>();
  readonly #aliases = new Map<string, Shape>();

  /** A model gets the fewest tokens. A compiler gets one field per line, doc comments, and objects that it can index. */
  constructor(private readonly reader: 'model' | 'compiler' = 'model') {}

  /** Add every schema before calling any of the functions that this gives, since a later one may share its objects. */
  add(root: JsonSchema, options: TypeOptions): (depth?: number) => string {
    const scope = { ...options, root };
    const type = this.#read(root, scope);
    for (const shape of shapesIn(type)) shape.uses++;
    this.#showFields(type, scope);
    return (depth = 0) => this.#write(type, depth);
  }

  /** The named types that those written so far refer to. */
  declarations(): string[] {
    const lines: string[] = [];
    // Writing one may add more, which the loop then reaches.
    const equals = this.reader === 'model' ? '=' : ' = ';
    for (const [alias, shape] of this.#aliases) lines.push(`type ${alias}${equals}${this.#writeFields(shape, 0)}`);
    return lines;
  }

  /** Adds fields breadth first, one field per object in turn, so that one wide object doesn't use the whole budget. */
  #showFields(type: Type, scope: Scope): void {
    let room = scope.budget - lengthOf(type);
    let commentRoom = scope.budget;
    const seen = new Set(shapesIn(type));
    for (let level = [...seen]; level.length > 0; ) {
      const below: Shape[] = [];
      const reach = (inner: Type): void => {
        for (const shape of shapesIn(inner)) if (seen.size < seen.add(shape).size) below.push(shape);
      };
      const showNext = (shape: Shape): boolean => {
        const field = shape.fields[shape.shown.length];
        if (!field) return false;
        const inner = this.#read(field.schema, scope);
        const opening = shape.shown.length === 0 ? MORE.length + (shape.uses > 1 ? shape.title.length + 7 : 0) : 0;
        const cost = field.key.length + lengthOf(inner) + 2 + opening;
        if (cost > room) return false;
        room -= cost;
        const text = (isObject(field.schema) && scope.comment?.(field.schema, field.key, shape.schema)) || '';
        let note = this.reader === 'model' ? commentOf(text) : docCommentOf(text);
        if (note.length > commentRoom) note = '';
        commentRoom -= note.length;
        shape.shown.push({ note, key: field.key, type: inner });
        for (const used of shapesIn(inner)) used.uses++;
        reach(inner);
        return true;
      };
      for (const { shown } of level) for (const field of shown) reach(field.type);
      while (level.length > 0) level = level.filter(showNext);
      level = below;
    }
  }

  #read(schema: unknown, scope: Scope, depth = 0, title = 'Type'): Type {
    if (schema === false) return 'never';
    if (!isObject(schema) || depth > MAX_NESTING) return 'unknown';
    let type = this.#types.get(schema);
    if (type) return type;
    // A schema that refers to itself with no object in between resolves to this placeholder.
    this.#types.set(schema, 'unknown');
    type = this.#readNode(normalizeNode({ ...schema }), scope, depth + 1, title);
    if (lengthOf(type) > Math.min(scope.budget / 2, MAX_OUTLINE_LENGTH)) type = 'unknown';
    this.#types.set(schema, type);
    return type;
  }

  #readNode(node: JsonObject, scope: Scope, depth: number, title: string): Type {
    const values = 'const' in node ? [node.const] : listOf(node.enum);
    if (values.length > 0) return literals(values, Math.min(scope.budget, MAX_OUTLINE_LENGTH) / 3);
    const read = (child: unknown): Type => this.#read(child, scope, depth, title);
    const combined = [
      this.#read(referredBy(node, scope.root), scope, depth, String(node.$ref).replace(/.*(\/|~1)/s, '')),
      ...listOf(node.allOf).map(read),
      ...[node.anyOf, node.oneOf].map((choices) => join('|', listOf(choices).map(read))),
    ].filter((part) => part !== 'unknown');

    const implied = node.properties ? 'object' : node.items || node.prefixItems ? 'array' : [];
    const saysMore = node.properties || node.items || node.prefixItems || isObject(node.additionalProperties);
    if (combined.length > 0 && !saysMore) return join('&', combined);
    const own = [node.type ?? implied].flat().map((name): Type => {
      if (name === 'object') {
        const shape = shapeOf(node, title);
        return shape === 'object' && this.reader === 'compiler' ? '{ [key: string]: any }' : shape;
      }
      if (name !== 'array') return SCALARS.get(name as string) ?? 'unknown';
      const first = listOf(node.prefixItems);
      const isClosed = first.length > 0 && Number(node.maxItems) <= first.length;
      const item = join('|', (isClosed ? first : [...first, node.items]).map(read));
      return { kind: 'array', parts: [item], length: lengthOf(item) + 2 };
    });
    return join('&', [join('|', own), ...combined]);
  }

  #write(type: Type, depth: number, within?: Compound['kind']): string {
    if (typeof type === 'string') return type;
    if (type.kind === 'object') {
      if (type.shown.length === 0) return 'object';
      return type.uses > 1 || depth > MAX_INLINE_DEPTH ? this.#aliasOf(type) : this.#writeFields(type, depth);
    }
    const parts = [...new Set(type.parts.map((part) => this.#write(part, depth, type.kind)))];
    if (type.kind === 'array') return `${parts[0]}[]`;
    const joined = parts.join(this.reader === 'model' ? type.kind : ` ${type.kind} `);
    return within && within !== '|' ? `(${joined})` : joined;
  }

  #writeFields({ shown, fields }: Shape, depth: number): string {
    if (this.reader === 'model') {
      const written = shown.map(({ note, key, type }) => `${note}${key}:${this.#write(type, depth + 1)}`);
      return `{${written.join(';')}${shown.length < fields.length ? MORE : ''}}`;
    }
    const lines = shown.flatMap(({ note, key, type }) => [
      ...(note ? [note] : []),
      // A value whose type is an interface doesn't fit an index signature of `unknown`.
      `${key}: ${key === INDEX && type === 'unknown' ? 'any' : this.#write(type, depth + 1)};`,
    ]);
    const indent = '  '.repeat(depth);
    return `{\n${lines.map((line) => `${indent}  ${line}\n`).join('')}${indent}}`;
  }

  #aliasOf(shape: Shape): string {
    if (shape.alias) return shape.alias;
    let alias = shape.title;
    for (let number = 2; this.#aliases.has(alias) || GLOBALS.includes(alias); number++) alias = shape.title + number;
    this.#aliases.set(alias, shape);
    shape.alias = alias;
    return alias;
  }
}

/** Any text as a comment on one line, or nothing for no text. */
export function commentOf(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line && `/*${line.replaceAll('*/', '*\\/')}*/`;
}

/** Like `commentOf`, for an editor. An `@` is escaped, since the compiler acts on tags such as `ts-expect-error`. */
export function docCommentOf(text: string): string {
  const comment = commentOf(text.replaceAll('@', '\\@'));
  return comment && `/** ${comment.slice(2, -2)} */`;
}

/** Any name as the key of a field or a method. A bare `new` would start a constructor. */
export function keyOf(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) && name !== 'new' ? name : literalOf(name);
}

function literalOf(value: unknown): string {
  return stringifyJson(value).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`);
}

/** Values that don't fit in `room` are widened to their types. */
function literals(values: readonly unknown[], room: number): Type {
  let length = 0;
  const parts = values.map((value) => {
    const literal = literalOf(value);
    length += literal.length + 1;
    if (length <= room || value === null) return literal;
    return SCALARS.has(typeof value) ? typeof value + MORE : 'unknown';
  });
  return join('|', parts);
}

function shapeOf(schema: JsonObject, title: string): Type {
  const { properties, additionalProperties: others, patternProperties } = schema;
  const required = new Set(listOf(schema.required));
  const fields = Object.entries(isObject(properties) ? properties : {})
    .sort(([a], [b]) => Number(required.has(b)) - Number(required.has(a)) || rankOf(a) - rankOf(b))
    .map(([name, field]) => ({ key: keyOf(name) + (required.has(name) ? '' : '?'), schema: field }));
  if (others || patternProperties) {
    // TypeScript checks named fields against the index signature too, so it must then accept anything.
    fields.push({ key: INDEX, schema: fields.length > 0 || patternProperties ? true : others });
  }
  if (fields.length === 0) return properties || others === false ? '{}' : 'object';
  const words = title.slice(0, 40).match(/[A-Za-z][A-Za-z\d]*/g) ?? ['Type'];
  const name = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
  return { kind: 'object', schema, fields, shown: [], title: name, uses: 0 };
}

function rankOf(name: string): number {
  return IDENTIFYING.includes(name) ? IDENTIFYING.indexOf(name) : IDENTIFYING.length;
}

function join(kind: '|' | '&', types: readonly Type[]): Type {
  const all = new Set(types.flatMap((type) => (typeof type !== 'string' && type.kind === kind ? type.parts : [type])));
  if (all.delete('unknown') && kind === '|') return 'unknown';
  if (kind === '|' && all.size > 1) all.delete('never');
  const parts = [...all];
  if (parts.length < 2) return parts[0] ?? 'unknown';
  return { kind, parts, length: parts.reduce((sum: number, part) => sum + lengthOf(part) + 1, 0) };
}

/** The length of a type, without its objects' fields. */
function lengthOf(type: Type): number {
  return typeof type !== 'string' && type.kind === 'object' ? 'object'.length : type.length;
}

function shapesIn(type: Type): Shape[] {
  if (typeof type === 'string') return [];
  return type.kind === 'object' ? [type] : type.parts.flatMap(shapesIn);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
