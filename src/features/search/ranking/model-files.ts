import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '../../../core/errors.js';

const PROGRESS_STEP = 20;
/** Progress is reported only for files of at least this size. */
const LARGE_FILE_BYTES = 5_000_000;

/**
 * Passes a model's files to `open`, downloading any that are not cached. Downloads are cached only if `open` succeeds.
 */
export async function loadModel<Model>(
  model: string,
  files: string[],
  report: (percent: number) => void,
  open: (contents: Buffer[]) => Promise<Model>,
): Promise<Model> {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'toolyard', 'models', model);
  const hub = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const downloads = new Map<string, Buffer>();
  const obtain = async (file: string): Promise<Buffer> => {
    const path = join(folder, file);
    if (existsSync(path)) return readFile(path);
    const content = await download(`${hub}/${model}/resolve/main/${file}`, report);
    downloads.set(path, content);
    return content;
  };
  try {
    const opened = await open(await Promise.all(files.map(obtain)));
    for (const [path, content] of downloads) await keep(path, content);
    return opened;
  } catch (failure) {
    // `fetch` says only that it failed, and leaves the reason in the cause.
    const reason = messageOf((failure as Error).cause ?? failure);
    throw new Error(`${model} can't be loaded from ${hub} into ${folder}: ${reason}`);
  }
}

async function download(url: string, report: (percent: number) => void): Promise<Buffer> {
  const { ok, status, headers, body } = await fetch(url);
  if (!ok || !body) throw new Error(`The server answered with status ${status}.`);
  const total = Number(headers.get('content-length'));
  const chunks: Uint8Array[] = [];
  let received = 0;
  let next = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    received += chunk.length;
    if (total < LARGE_FILE_BYTES) continue;
    for (; next <= Math.min(100, (100 * received) / total); next += PROGRESS_STEP) report(next);
  }
  return Buffer.concat(chunks);
}

/** Writes atomically, so that another process that shares the cache never sees a partial file. */
async function keep(path: string, content: Buffer): Promise<void> {
  const partial = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, content);
  await rename(partial, path);
}
