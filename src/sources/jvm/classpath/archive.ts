import { realpathSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Bytes, bytesOfFile, MIB } from './bytes.js';
import { Findings, isClassPath, MAX_CLASS_BYTES } from './findings.js';
import { archiveWithin, contentOf, inflateAll, readZipDirectory, weightOf, type ZipEntry } from './zip.js';

// The folders of Spring Boot jars and wars, in the order that their class loaders search them.
export const CLASS_FOLDERS = ['BOOT-INF/classes/', 'WEB-INF/classes/'];
export const LIBRARY_FOLDERS = ['BOOT-INF/lib/', 'WEB-INF/lib/', 'WEB-INF/lib-provided/'];

export function isJar(name: string): boolean {
  return /\.jar$/i.test(name);
}

export function isPackaged(path: string): boolean {
  return path.startsWith('BOOT-INF/') || path.startsWith('WEB-INF/');
}

const MAX_LIBRARY_BYTES = 256 * MIB;
const MAX_INFLATED_BYTES = 2048 * MIB;
const MAX_ENTRIES = 1_000_000;
const VERSIONED = /^META-INF\/versions\/([1-9]\d*)\/(.+)$/;
const BASE_RELEASE = 8;

interface Archive {
  readonly label: string;
  readonly bytes: Bytes;
  readonly entries: readonly ZipEntry[];
}

/** Aborts the scan of the outermost archive, even when thrown for a nested library. */
class OverLimit extends Error {}

/** Scans the classes of a jar or a war, and then the classes of the libraries inside it. */
export async function scanArchive(label: string, path: string, size: number, release: number): Promise<Findings> {
  const bytes = bytesOfFile(path, size);
  const findings = new Findings();
  const open = limitedOpener();
  const outer = open(label, bytes);
  const archives = [outer];
  // Read all zip directories before any class, so that an oversized archive is rejected early.
  for (const entry of librariesOf(outer)) {
    const where = `${label}!/${entry.name}`;
    try {
      const library = open(where, archiveWithin(bytes, entry, MAX_LIBRARY_BYTES));
      archives.push(library);
      for (const { name } of librariesOf(library)) {
        findings.skipped.add(`${where}!/${name}`, 'It is past the limit of one level of nested archives.');
      }
    } catch (thrown) {
      if (thrown instanceof OverLimit) throw thrown;
      findings.skipped.add(where, thrown);
    }
  }
  for (const archive of archives) {
    const manifest = manifestOf(archive, findings);
    const isMultiRelease = manifest.get('multi-release')?.toLowerCase() === 'true';
    await addClasses(findings, archive, rootClassesOf(archive, isMultiRelease ? release : BASE_RELEASE));
    if (archive !== outer) continue;
    findings.linked = pathsIn(manifest.get('class-path') ?? '', realpathSync(path));
    for (const folder of CLASS_FOLDERS) await addClasses(findings, archive, classesUnder(folder, archive));
  }
  return findings;
}

/** Returns a function that opens archives and applies the size limits to their total. */
function limitedOpener(): (label: string, bytes: Bytes) => Archive {
  let count = 0;
  let weight = 0;
  return (label, bytes) => {
    const entries = readZipDirectory(bytes);
    count += entries.length;
    for (const entry of entries) if (entry.name.endsWith('.class') || isLibrary(entry)) weight += weightOf(entry);
    if (count > MAX_ENTRIES) throw new OverLimit('It holds more than the limit of 1,000,000 entries.');
    if (weight > MAX_INFLATED_BYTES) throw new OverLimit('It inflates past the limit of 2 GiB.');
    return { label, bytes, entries };
  };
}

function isLibrary({ name }: ZipEntry): boolean {
  return isPackaged(name) && isJar(name) && LIBRARY_FOLDERS.some((folder) => name.startsWith(folder));
}

function librariesOf({ entries }: Archive): ZipEntry[] {
  const rank = ({ name }: ZipEntry): number => LIBRARY_FOLDERS.findIndex((folder) => name.startsWith(folder));
  return entries.filter(isLibrary).sort((a, b) => rank(a) - rank(b));
}

async function addClasses(
  findings: Findings,
  { label, bytes }: Archive,
  classes: Map<string, ZipEntry>,
): Promise<void> {
  const paths = new Map([...classes].map(([path, entry]) => [entry, path]));
  const inFileOrder = [...paths.keys()].sort((a, b) => a.offset - b.offset);
  for await (const batch of inflateAll(bytes, inFileOrder)) {
    for (const [entry, content] of batch) {
      findings.add(`${label}!/${entry.name}`, paths.get(entry) as string, readerOf(bytes, entry), content);
    }
  }
}

function readerOf(bytes: Bytes, entry: ZipEntry): () => Buffer {
  return () => contentOf(bytes, entry, MAX_CLASS_BYTES);
}

function classesUnder(folder: string, { entries }: Archive): Map<string, ZipEntry> {
  const classes = new Map<string, ZipEntry>();
  for (const entry of entries) {
    const path = entry.name.startsWith(folder) ? entry.name.slice(folder.length) : '';
    if (isClassPath(path) && !isPackaged(path)) classes.set(path, entry);
  }
  return classes;
}

/** In a multi-release jar, the newest version up to `release` replaces the base class file. */
function rootClassesOf(archive: Archive, release: number): Map<string, ZipEntry> {
  const classes = classesUnder('', archive);
  if (release === BASE_RELEASE) return classes;
  const versioned = archive.entries.flatMap((entry) => {
    const [, digits, path] = VERSIONED.exec(entry.name) ?? [];
    const version = Number(digits);
    return path && isClassPath(path) && version >= BASE_RELEASE && version <= release ? [{ version, path, entry }] : [];
  });
  for (const { path, entry } of versioned.sort((a, b) => a.version - b.version)) classes.set(path, entry);
  return classes;
}

function manifestOf({ label, bytes, entries }: Archive, findings: Findings): Map<string, string> {
  const entry = entries.find(({ name }) => /^META-INF\/MANIFEST\.MF$/i.test(name));
  try {
    if (entry) return parseManifest(contentOf(bytes, entry, MAX_CLASS_BYTES));
  } catch (thrown) {
    findings.skipped.add(`${label}!/${entry?.name}`, thrown);
  }
  return new Map();
}

/** Parses a manifest's main section, with names in lower case. A leading space marks a continuation line. */
function parseManifest(bytes: Buffer): Map<string, string> {
  // A manifest wraps lines by bytes, even inside a character, so join the lines before decoding UTF-8.
  const [main = ''] = bytes.toString('latin1').replace(/\r\n?/g, '\n').split('\n\n', 1);
  const text = Buffer.from(main.replaceAll('\n ', ''), 'latin1').toString();
  return new Map(
    [...text.matchAll(/^([\w-]+): (.*)/gm)].map(([, name = '', value = '']) => [name.toLowerCase(), value]),
  );
}

/** Returns the local paths in a `Class-Path`, which lists URLs relative to the jar. */
function pathsIn(classPath: string, jar: string): string[] {
  return (classPath.match(/\S+/g) ?? []).flatMap((url) => {
    try {
      return fileURLToPath(new URL(url, pathToFileURL(jar)));
    } catch {
      return [];
    }
  });
}
