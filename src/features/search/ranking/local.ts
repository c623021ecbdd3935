import { MessageChannel, type MessagePort, type Worker } from 'node:worker_threads';
import { failWith, within } from '../../../core/async.js';
import type { Logger } from '../../../core/logger.js';
import { startWorker } from '../../../platform/worker.js';
import type { Embedder } from './vectors.js';

const MODEL = 'Xenova/all-MiniLM-L6-v2';
const LOAD_TIMEOUT_MS = 600_000;

export interface Job {
  readonly texts: string[];
  readonly replyTo: MessagePort;
}

/** Runs a small model on a thread of its own, which starts with the first text. */
export class LocalEmbedder implements Embedder {
  readonly id = `local ${MODEL}`;
  #thread: { worker: Worker; loaded: Promise<void> } | undefined;

  constructor(private readonly log: Logger) {}

  /** `timeoutMs` does not include the time that the model takes to load. */
  async embed(texts: string[], timeoutMs: number): Promise<Float32Array[]> {
    this.#thread ??= this.#start();
    const { worker, loaded } = this.#thread;
    await loaded;
    const { port1: replies, port2: replyTo } = new MessageChannel();
    worker.postMessage({ texts, replyTo } satisfies Job, [replyTo]);
    const reply = new Promise<Float32Array[]>((resolve, reject) => {
      replies.once('message', resolve).once('close', () => reject(new Error('The local model stopped.')));
    });
    return within(timeoutMs, reply, failWith('The local model took too long.')).finally(() => replies.close());
  }

  async close(): Promise<void> {
    await this.#thread?.worker.terminate();
  }

  #start(): { worker: Worker; loaded: Promise<void> } {
    const worker = startWorker('features/search/ranking/local-worker.js', { workerData: MODEL });
    const loaded = new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new Error(`${MODEL} didn't load in ${LOAD_TIMEOUT_MS / 60_000} minutes.`));
        void this.close();
      }, LOAD_TIMEOUT_MS).unref();
      worker.on('error', reject).on('exit', () => {
        clearTimeout(timer);
        this.#thread = undefined;
        reject(new Error('The local model stopped.'));
      });
      worker.on('message', (progress: number | 'loaded') => {
        if (progress !== 'loaded') return this.log.info(`Downloading ${MODEL} for search: ${progress}%.`);
        clearTimeout(timer);
        worker.unref();
        resolve();
      });
    });
    return { worker, loaded };
  }
}
