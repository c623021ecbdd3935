import { hash } from 'node:crypto';
import { existsSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { CLASS_FOLDERS, isJar, isPackaged, LIBRARY_FOLDERS, scanArchive } from './archive.js';
import { Findings, type FoundClass, isClassPath, MAX_CLASS_BYTES, Skipped } from './findings.js';
import { checkSize } from './zip.js';

export interface Scan {
  /** Classes by binary name. If a name occurs twice, the first class on the classpath is used. */
  readonly classes: ReadonlyMap<string, FoundClass>;
  readonly skipped: Skipped;
}

/** Follows a classpath on disk, and reads only the elements that have changed. */
export class Scanner {
  #findings = new Map<string, Findings>();
  #latest: { version: string; scan: Scan } | undefined;

  constructor(private readonly classpath: Classpath) {}

  /** Returns the same object until the classpath changes. */
  async current(): Promise<Scan> {
    const findings = new Map<string, Findings>();
    const visit = async (elements: Element[]): Promise<void> => {
      for (const element of elements) {
        if (findings.has(element.version)) continue;
        const found = this.#findings.get(element.version) ?? (await scanOrSkip(element));
        findings.set(element.version, found);
        await visit(linkedElements(found.linked, this.classpath));
      }
    };
    await visit(listElements(this.classpath));
    this.#findings = findings;
    const version = [...findings.keys()].join('\n');
    if (this.#latest?.version !== version) this.#latest = { version, scan: merge(findings.values()) };
    return this.#latest.scan;
  }
}

async function scanOrSkip(element: Element): Promise<Findings> {
  try {
    return await element.scan();
  } catch (thrown) {
    const findings = new Findings();
    findings.skipped.add(element.label, thrown);
    return findings;
  }
}

function merge(all: Iterable<Findings>): Scan {
  const classes = new Map<string, FoundClass>();
  const skipped = new Skipped();
  for (const findings of all) {
    for (const found of findings.classes) if (!classes.has(found.summary.name)) classes.set(found.summary.name, found);
    skipped.include(findings.skipped);
  }
  return { classes, skipped };
}

export interface Classpath {
  /** What the paths are relative to. */
  readonly directory: string;
  readonly classpath: readonly string[];
  readonly release: number;
}

/** One folder or archive, as it is on disk now. */
export interface Element {
  readonly label: string;
  /** A value that changes whenever the element's contents change. */
  readonly version: string;
  scan(): Findings | Promise<Findings>;
}

function listElements(settings: Classpath): Element[] {
  const { directory, classpath } = settings;
  const elementsAt = (path: string): Element[] => {
    const label = relative(directory, path) || '.';
    return orFailure(label, () => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) throw new Error('There is no such file or folder.');
      if (stats.isDirectory()) return [folderElement(label, path), ...unpackedParts(path).flatMap(elementsAt)];
      if (!stats.isFile()) throw new Error('It is neither a file nor a folder.');
      return [archiveElement(path, stats, settings)];
    });
  };
  return classpath.flatMap((written) => orFailure(written, () => expand(written, directory).flatMap(elementsAt)));
}

/** Silently skips missing jars, as a JVM does. Many libraries list jars that they don't need. */
function linkedElements(paths: readonly string[], settings: Classpath): Element[] {
  return paths.filter(existsSync).flatMap((path) => {
    const stats = statSync(path);
    return stats.isFile() ? archiveElement(path, stats, settings) : [];
  });
}

function archiveElement(path: string, stats: Stats, { directory, release }: Classpath): Element {
  const label = relative(directory, path);
  return { label, version: `${label} ${stampOf(stats)}`, scan: () => scanArchive(label, path, stats.size, release) };
}

/** As in the `java` command, a final `*` means all jars in a folder. Any other `*` is a glob. */
function expand(written: string, directory: string): string[] {
  if (!written.includes('*')) return [resolve(directory, written)];
  const onlyJars = basename(written) === '*';
  const path = written.replaceAll('\\', '/');
  // Keep the folders before the first `*` out of the pattern, so their names aren't read as glob syntax.
  const start = path.lastIndexOf('/', path.indexOf('*')) + 1;
  const cwd = resolve(directory, path.slice(0, start));
  const pattern = path.slice(start).replace(/[()[\]{}!?+@|]/g, '\\$&');
  const paths = globSync(pattern, { cwd, absolute: true, onlyFiles: onlyJars, expandDirectories: false });
  const matches = onlyJars ? paths.filter(isJar) : paths;
  if (matches.length === 0) throw new Error(onlyJars ? 'No jar matches it.' : 'Nothing matches it.');
  return matches.sort();
}

/** The classes and libraries of a war or a Spring Boot jar that was unpacked into `folder`. */
function unpackedParts(folder: string): string[] {
  const index = join(folder, 'BOOT-INF/classpath.idx');
  const order = existsSync(index) ? readFileSync(index, 'utf8') : '';
  const rank = (library: string): number => `${order}"${library}"`.indexOf(`"${library}"`);
  const libraries = LIBRARY_FOLDERS.flatMap((part) => globSync(`${part}*`, { cwd: folder }).filter(isJar).sort());
  const parts = [...CLASS_FOLDERS, ...libraries.sort((a, b) => rank(a) - rank(b))];
  return parts.map((part) => join(folder, part)).filter((path) => existsSync(path));
}

function folderElement(label: string, folder: string): Element {
  const paths = globSync('**/*.class', { cwd: folder })
    .filter((path) => isClassPath(path) && !isPackaged(path))
    .sort();
  const stamps = paths.map((path) => `${path} ${stampOf(statSync(join(folder, path), { throwIfNoEntry: false }))}`);
  const scan = (): Findings => {
    const findings = new Findings();
    for (const path of paths) findings.add(join(label, path), path, readerOf(join(folder, path)));
    return findings;
  };
  return { label, version: `${label} ${hash('sha256', stamps.join('\n'))}`, scan };
}

function readerOf(file: string): () => Buffer {
  return () => {
    checkSize(statSync(file).size, MAX_CLASS_BYTES);
    return readFileSync(file);
  };
}

/** Includes ctime, because reproducible builds give every file a fixed mtime. */
function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : 'gone';
}

function orFailure(label: string, list: () => Element[]): Element[] {
  try {
    return list();
  } catch (thrown) {
    const scan = (): never => {
      throw thrown;
    };
    return [{ label, version: `${label} ${thrown}`, scan }];
  }
}
