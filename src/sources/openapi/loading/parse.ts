import { isUtf8 } from 'node:buffer';
import type * as Yaml from 'js-yaml';
import type * as Jsonc from 'jsonc-parser';
import type { JsonObject } from '../../../core/json.js';
import { requirePackage } from '../../../core/require-package.js';
import { jsoncErrorInWords, syntaxProblem } from '../../../platform/config/syntax.js';

export interface Parsed {
  readonly value: unknown;
  /** The approximate length of the text with every YAML alias expanded. */
  readonly size: number;
}

/** Detects the format from the content, because a URL's extension and content type are often missing or wrong. */
export function parseFile(bytes: Uint8Array): Parsed {
  const text = new TextDecoder().decode(bytes);
  if (/^\s*<(?!<)/.test(text)) {
    throw new Error("It is a web page, such as a viewer or a sign-in form. Check the document's address and the key.");
  }
  if (!isUtf8(bytes)) throw syntaxError(text, text.indexOf('\ufffd'), 'UTF-8. Save the file as UTF-8.');
  const { value, size } = /^\s*(\{|\/[/*])/.test(text) ? { value: parseJsonc(text), size: 0 } : parseYaml(text);
  return { value, size: Math.max(size, bytes.length) };
}

function parseJsonc(text: string): unknown {
  try {
    // `parseJson` keeps big integers exact, but it is several times slower, and the schemas drop those anyway.
    return JSON.parse(text);
  } catch {
    return parseLeniently(text);
  }
}

function parseLeniently(text: string): unknown {
  const { parse, printParseErrorCode, visit } = requirePackage<typeof Jsonc>('jsonc-parser');
  const options = { allowTrailingComma: true };
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MAX_NESTING) throw syntaxError(text, offset, `within the nesting limit of ${MAX_NESTING} levels.`);
  };
  const leave = (): void => void depth--;
  const onError = (code: Jsonc.ParseErrorCode, offset: number): never => {
    const cause = jsoncErrorInWords(printParseErrorCode(code));
    throw syntaxError(text, offset, `valid JSON: ${cause}.`);
  };
  // Validate with `visit` first, because `parse` collects every error and has no limit on recursion.
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError }, options);
  return parse(text, [], options);
}

/** Names the line, with the same hints as a configuration file gets. */
function syntaxError(text: string, offset: number, cause: string): Error {
  const before = text.slice(0, offset).replace(/\r\n?/g, '\n');
  const [{ line, message }] = syntaxProblem(before + text.slice(offset), before.length, cause).problems;
  return new Error(`Line ${line} is not ${message}`);
}

// We use js-yaml because the configuration's parser takes five times as long and three times the memory. We avoid its
// version 5, which rejects a closing bracket at the same indentation as its key, a common style.

const MAX_NESTING = 256;
const MAX_MERGED_KEYS = 1_000_000;
/** The estimated bytes per value, in addition to its key and text. */
const VALUE_SIZE = 16;
const TEXT_KEY = /^(operationId|name|tags|required|summary|description)$/;
const DATA_KEY = /^(enum|const|default)$/;

/** A number such as `1.10` or `007`. Its original spelling is kept in case the author meant a string. */
class Spelled extends Number {
  constructor(
    value: number,
    private readonly text: string,
  ) {
    super(value);
  }

  override toString(): string {
    return this.text;
  }
}

function parseYaml(text: string): Parsed {
  const yaml = requirePackage<typeof Yaml>('js-yaml');
  const options = { schema: schemaOf(yaml), maxDepth: MAX_NESTING, maxTotalMergeKeys: MAX_MERGED_KEYS };
  try {
    const holder = { value: yaml.load(text, options) };
    const size = settle(holder, new Map());
    return { value: holder.value, size };
  } catch (thrown) {
    throw thrown instanceof yaml.YAMLException ? explain(thrown) : thrown;
  }
}

/** Supports JSON's types and merge keys. Dates stay strings, and custom tags such as `!Sub` are ignored. */
function schemaOf(yaml: typeof Yaml): Yaml.Schema {
  const { int, float, merge } = (yaml as unknown as { types: Record<'int' | 'float' | 'merge', Yaml.Type> }).types;
  const numbers = Object.entries({ int, float }).map(([name, type]) => {
    const construct = (text: string): unknown => {
      const value: number = type.construct(text);
      return String(value) === text ? value : new Spelled(value, text);
    };
    return new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve: type.resolve, construct });
  });
  const anyTag = (['scalar', 'sequence', 'mapping'] as const).map((kind) => new yaml.Type('', { kind, multi: true }));
  return yaml.CORE_SCHEMA.extend({ implicit: [...numbers, merge], explicit: anyTag });
}

/**
 * Converts each `Spelled` to a string or a number, as its position requires, and returns the node's expanded size. Each
 * aliased node is visited only once.
 */
function settle(node: JsonObject, sizes: Map<object, number>, wantsText = false): number {
  let size = sizes.get(node);
  if (size === Infinity) throw new Error('A YAML alias is inside its own anchor. Use a `$ref` there.');
  if (size !== undefined) return size;
  sizes.set(node, Infinity);
  // YAML reads an unquoted `$ref: #/…` as a null value followed by a comment.
  if (node.$ref === null) node.$ref = '';
  const holdsText = wantsText || [node.type].flat().includes('string');
  size = 0;
  for (const key of Object.keys(node)) {
    const value = node[key];
    size += VALUE_SIZE + key.length + (typeof value === 'string' ? value.length : 0);
    if (typeof value !== 'object' || value === null) continue;
    const isText = Array.isArray(node) ? wantsText : TEXT_KEY.test(key) || (holdsText && DATA_KEY.test(key));
    const isServerVariable = key === 'variables' ? 'url' in node : wantsText;
    if (value instanceof Spelled) node[key] = isText ? value.toString() : value.valueOf();
    else size += settle(value as JsonObject, sizes, Array.isArray(value) ? isText : isServerVariable);
  }
  sizes.set(node, size);
  return size;
}

function explain({ reason, mark }: Yaml.YAMLException): Error {
  if (!mark) return new Error(`It is not valid YAML: ${reason}.`);
  const { buffer, position } = mark;
  // The parser treats a no-break space as text and fails some lines later, so report the line with that space.
  const space = buffer.slice(0, position).search(/^ *([\w-]+:)?\u00a0/m);
  if (space !== -1) return syntaxError(buffer, space, 'valid YAML.');
  const hint = buffer[position] === ':' ? ' Check the indent, and put quotes around text that has ": ".' : '';
  return syntaxError(buffer, position, `valid YAML: ${reason}.${hint}`);
}
