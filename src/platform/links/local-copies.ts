import { randomUUID } from 'node:crypto';
import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, ToolError } from '../../core/errors.js';
import { makePrivateFolder } from '../private-files.js';
import type { Download } from './download.js';

/** Saves downloads as files for a local caller. Each write also deletes files that exceed the age or size limit. */
export class LocalCopies {
  constructor(
    private readonly folder: string,
    private readonly bounds: () => { keep: number; maxBytes: number },
  ) {}

  async write(download: Download): Promise<string> {
    const file = join(this.folder, download.fileName);
    // The file appears whole or not at all.
    const partial = `${file}.${randomUUID()}.partial`;
    const content = await download.content();
    try {
      await makePrivateFolder(this.folder);
      await writeFile(partial, content, { mode: 0o600 });
      await rename(partial, file);
    } catch (cause) {
      await rm(partial, { force: true }).catch(() => {});
      throw new ToolError('UNAVAILABLE', `A local copy can't be written: ${messageOf(cause)}`, { cause });
    }
    await this.#prune(file);
    return file;
  }

  async #prune(newest: string): Promise<void> {
    const { keep, maxBytes } = this.bounds();
    const paths = (await readdir(this.folder))
      .filter((name) => !name.startsWith('.'))
      .map((name) => join(this.folder, name));
    // Another process may be deleting these files at the same time.
    const files = await Promise.all(
      paths.map((path) =>
        stat(path).then(
          ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
          () => [],
        ),
      ),
    );
    let bytes = 0;
    for (const { path, size, mtimeMs } of files.flat().sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      bytes += size;
      if (path !== newest && (bytes > maxBytes || mtimeMs < Date.now() - keep)) await rm(path, { force: true });
    }
  }
}
