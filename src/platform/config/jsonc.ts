import type { Node, ParseError } from 'jsonc-parser';
import type { KeyPath, Problem } from './document.js';
import {
  bothReadings,
  jsoncErrorInWords,
  lineAt,
  type Parsed,
  REPEATED_KEY,
  type ReadScalar,
  syntaxProblem,
} from './syntax.js';

/** JSON, with comments and trailing commas. */
export async function parseJsonc(text: string): Promise<Parsed> {
  const { findNodeAtLocation, parseTree, printParseErrorCode } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const words = jsoncErrorInWords(printParseErrorCode(error.error));
    return syntaxProblem(text, error.offset, `Malformed JSON: ${words}.`);
  }
  if (!tree) return { value: undefined };
  const repeated = repeatedKey(text, tree, []);
  if (repeated) return { problems: [repeated] };
  return {
    ...bothReadings((read) => build(text, tree, read)),
    lineOf(path) {
      const node = findNodeAtLocation(tree, path as (string | number)[]);
      return node && lineAt(text, node.offset);
    },
  };
}

function build(text: string, node: Node, read: ReadScalar): unknown {
  if (node.type === 'number') return read(node.value, text.slice(node.offset, node.offset + node.length));
  if (!node.children) return node.value;
  // A property's children are its key and its value.
  const children = node.children.map((child) => build(text, child, read));
  return node.type === 'object' ? Object.fromEntries(children as [string, unknown][]) : children;
}

/** Finds a duplicate key. JSON would keep only the last value, and silently drop the rules in the first. */
function repeatedKey(text: string, node: Node, path: KeyPath): Problem | undefined {
  const seen = new Set<PropertyKey>();
  for (const [index, child] of (node.children ?? []).entries()) {
    const [name, value = child] = child.type === 'property' ? (child.children ?? []) : [];
    const key = name?.value ?? index;
    if (seen.has(key)) return { path: [...path, key], line: lineAt(text, child.offset), message: REPEATED_KEY };
    seen.add(key);
    const inner = repeatedKey(text, value, [...path, key]);
    if (inner) return inner;
  }
  return undefined;
}
