import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { dirname, extname, resolve } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { MAX_NESTING } from '../../core/json.js';
import { parseJsonc } from './jsonc.js';
import type { Parsed, Tree } from './syntax.js';
import { parseToml } from './toml.js';
import { parseYaml } from './yaml.js';

const TOO_DEEP = `It nests deeper than the limit of ${MAX_NESTING} levels.`;

const PARSERS: Record<string, (text: string) => Promise<Parsed>> = {
  '.json': parseJsonc,
  '.jsonc': parseJsonc,
  '.toml': parseToml,
};

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  readonly path: KeyPath;
  readonly message: string;
  readonly line?: number;
  /** The problem is in a Vault secret, not in the document. */
  readonly isInSecret?: boolean;
  /** A reference could not be resolved. */
  readonly isUnresolved?: boolean;
}

/** Settings as they were written, before any check. */
export interface ConfigDocument extends Tree {
  /** The document's name in error messages. */
  readonly name: string;
  /** The directory that the document's paths are relative to. */
  readonly directory: string;
}

export class ConfigError extends Error {
  override readonly name = 'ConfigError';

  constructor(document: Pick<ConfigDocument, 'name' | 'lineOf'>, problems: readonly Problem[]) {
    const located = problems.map((problem) => ({
      ...problem,
      line: problem.line ?? nearestLine(document, problem.path) ?? 0,
    }));
    const lines = located
      .sort((a, b) => a.line - b.line)
      .map(({ path, message, line }) => {
        const place = line ? `${document.name}:${line}` : document.name;
        return [place, ...(path.length > 0 ? [path.join('.')] : []), message].join(': ');
      });
    super(lines.join('\n'));
  }
}

export function valueAt(value: unknown, path: KeyPath): unknown {
  return path.reduce((node, key) => (node && typeof node === 'object' ? Reflect.get(node, key) : undefined), value);
}

export async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') throw new Error(`There is no file at ${resolve(file)}.`);
    throw cause.code === 'EISDIR' ? new Error(`${resolve(file)} is a folder. Name a file.`) : cause;
  });
  // UTF-16 without a byte-order mark can be valid UTF-8, but its zero bytes give it away.
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new Error(`${file} is not UTF-8 text. Save it as UTF-8; in PowerShell, with \`Out-File -Encoding utf8\`.`);
  }
  return new TextDecoder().decode(bytes);
}

export async function readConfigDocument(file: string): Promise<ConfigDocument> {
  const parsed = await parseFile(file).catch((cause): Parsed => {
    const reason = cause instanceof RangeError ? TOO_DEEP : messageOf(cause);
    return { problems: [{ path: [], message: `Can't read it: ${reason}` }] };
  });
  if ('problems' in parsed) throw new ConfigError({ name: file }, parsed.problems);
  return { name: file, directory: dirname(resolve(file)), ...parsed };
}

async function parseFile(file: string): Promise<Parsed> {
  // The YAML parser does not treat a lone CR as a line break, so a leading comment would swallow the whole file.
  const text = (await readText(file)).replace(/\r\n?/g, '\n');
  const parse = PARSERS[extname(file).toLowerCase()] ?? parseYaml;
  const parsed = await parse(text);
  if ('value' in parsed && nestsTooDeep(parsed.value, 1)) throw new Error(TOO_DEEP);
  return parsed;
}

/** This also catches the cycle made by a YAML anchor that is used inside itself. */
function nestsTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_NESTING || Object.values(value).some((child) => nestsTooDeep(child, depth + 1));
}

/** A missing key has no line of its own, so it gets its parent's. */
function nearestLine({ lineOf }: Pick<Tree, 'lineOf'>, path: KeyPath): number | undefined {
  return path.length === 0 ? undefined : (lineOf?.(path) ?? nearestLine({ lineOf }, path.slice(0, -1)));
}
