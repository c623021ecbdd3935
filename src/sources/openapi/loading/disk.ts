import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { ApiDocument } from '../document.js';
import { documentTooLarge, loadDocument, MAX_DOCUMENT_BYTES } from './load.js';

/** Nothing outside the document's folder is read, by a link either. */
export function readDocument(file: string, dependsOn: (path: string) => void): Promise<ApiDocument> {
  const home = pathToFileURL(file);
  const folder = dirname(file);
  const read = async (url: URL): Promise<Uint8Array> => {
    if (url.protocol !== 'file:' || url.host !== home.host) throw outside();
    const path = fileURLToPath(url);
    if (!isIn(folder, path)) throw outside();
    dependsOn(path);
    if (url !== home && !isIn(await realpath(folder), await realpath(path))) throw outside();
    if ((await stat(path)).size > MAX_DOCUMENT_BYTES) throw documentTooLarge();
    return readFile(path);
  };
  return loadDocument({ home, read });
}

function isIn(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function outside(): Error {
  return new Error("It is outside the document's folder. Move the file in, or bundle the document into one file.");
}
