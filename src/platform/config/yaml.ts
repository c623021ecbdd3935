import type { Scalar } from 'yaml';
import { messageOf } from '../../core/errors.js';
import { requirePackage } from '../../core/require-package.js';
import type { KeyPath } from './document.js';
import { bothReadings, lineAt, type Parsed, REPEATED_KEY, syntaxProblem } from './syntax.js';

const MAX_ALIASES = 10_000;

const IN_PLAIN_WORDS: Record<string, string> = {
  DUPLICATE_KEY: REPEATED_KEY,
  MULTIPLE_DOCS: 'A second document starts here. Remove the `---`.',
  NON_STRING_KEY: 'A key must be text. Put quotes around a value that starts with { or [.',
  TAG_RESOLVE_FAILED: 'Put quotes around a value that starts with !.',
};

export function parseYaml(text: string): Parsed {
  const { isMap, isNode, parseDocument, visit } = requirePackage<typeof import('yaml')>('yaml');
  const document = parseDocument(text, { merge: true, stringKeys: true, prettyErrors: false });
  // The parser reads `!secret` as an unknown tag on an empty value and only warns. We treat that as an error.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (error?.code === 'RESOURCE_EXHAUSTION') throw new RangeError(error.message);
  if (error) return syntaxProblem(text, error.pos[0], IN_PLAIN_WORDS[error.code] ?? error.message);

  const scalars: [Scalar, number | boolean][] = [];
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'number' || typeof node.value === 'boolean') scalars.push([node, node.value]);
    },
  });
  const lineOf = (path: KeyPath): number | undefined => {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => String(key) === String(path.at(-1))) : undefined;
    const marker = pair?.key ?? document.getIn(path, true);
    return isNode(marker) && marker.range ? lineAt(text, marker.range[0]) : undefined;
  };
  try {
    const readings = bothReadings((read) => {
      for (const [node, value] of scalars) node.value = read(value, node.source ?? String(value));
      return document.toJS({ maxAliasCount: MAX_ALIASES });
    });
    return { ...readings, lineOf };
  } catch (cause) {
    const message = messageOf(cause).startsWith('Excessive')
      ? `An anchor is used more often than the limit of ${MAX_ALIASES} times.`
      : `${messageOf(cause)}. Put quotes around a value that starts with *.`;
    return { problems: [{ path: [], message }] };
  }
}
