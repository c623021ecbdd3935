// Not the configuration's parser, which takes five times the time and three times the memory over a large document.
// Version 5 of this one refuses a closing bracket that is level with its key, which people often write.
import type * as Yaml from 'js-yaml';
import type { JsonObject } from '../../../core/json.js';
import { requirePackage } from '../../../core/require-package.js';
import type { Parsed } from './parse.js';
import { syntaxError } from './syntax-error.js';

export const MAX_NESTING = 256;
const MAX_MERGED_KEYS = 1_000_000;
/** What a value takes in a file, beside its key and its text. */
const VALUE_SIZE = 16;
const TEXT_KEY = /^(operationId|name|tags|required|summary|description)$/;
const DATA_KEY = /^(enum|const|default)$/;

/** A number such as `1.10` or `007`, whose spelling counts if it was meant as text. */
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

export function parseYaml(text: string): Parsed {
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

/** JSON's types and merge keys. A date stays text, and a tag such as `!Sub` is passed over. */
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

/** Makes each spelled number what its place wants, and gives the node's size. An alias is visited only once. */
function settle(node: JsonObject, sizes: Map<object, number>, wantsText = false): number {
  let size = sizes.get(node);
  if (size === Infinity) throw new Error('A YAML alias is inside its own anchor. Use a `$ref` there.');
  if (size !== undefined) return size;
  sizes.set(node, Infinity);
  // Without quotes, `$ref: #/…` is a key and a comment.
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
  // The parser takes a no-break space for text, and stumbles only lines later.
  const space = buffer.slice(0, position).search(/^ *([\w-]+:)?\u00a0/m);
  if (space !== -1) return syntaxError(buffer, space, 'valid YAML.');
  const hint = buffer[position] === ':' ? ' Check the indent, and put quotes around text that has ": ".' : '';
  return syntaxError(buffer, position, `valid YAML: ${reason}.${hint}`);
}
