import type { Worker } from 'node:worker_threads';
import { ownerOf } from '../../core/access/principal.js';
import { within } from '../../core/async.js';
import type { Call } from '../../core/call.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { FairQueue } from '../../core/fair-share.js';
import { startWorker } from '../../platform/worker.js';
import type { Application } from './application.js';
import type { Classpath } from './classpath/scanner.js';
import type { Method, WorkerAnswer, WorkerQuestion } from './worker.js';

const MAX_WAITING = 1000;
const LONGEST_WAIT_MS = 300_000;
const MAX_HEAP_MB = 2048;

export type Ask = ApplicationThread['ask'];

/** Runs an `Application` in a worker thread, so that reading classes does not block other calls. */
export class ApplicationThread {
  #worker: Worker | undefined;
  #closed = false;
  readonly #queue = new FairQueue(1, MAX_WAITING, 'calls for the classpath');
  /** Resolves the request in progress. The thread handles one request at a time. */
  #settle: ((reply: WorkerAnswer) => void) | undefined;

  constructor(
    private readonly classpath: Classpath,
    private readonly onSkipped: (lines: string[]) => void,
  ) {}

  ask<M extends Method>(
    call: Call,
    method: M,
    ...args: Parameters<Application[M]>
  ): Promise<ReturnType<Application[M]>> {
    return this.#queue.run(ownerOf(call.principal), call, () => this.#askNow(method, args));
  }

  async #askNow<M extends Method>(method: M, args: Parameters<Application[M]>): Promise<ReturnType<Application[M]>> {
    if (this.#closed) throw new ToolError('UNAVAILABLE', 'The source was closed. Try again.');
    this.#worker ??= this.#start();
    this.#worker.ref();
    this.#worker.postMessage({ method, args } satisfies WorkerQuestion);
    const replied = new Promise<WorkerAnswer>((resolve) => {
      this.#settle = resolve;
    });
    const reply = await within(LONGEST_WAIT_MS, replied, () => {
      void this.#stop('Reading the classpath took over the limit of 5 minutes.');
      return replied;
    });
    if ('failure' in reply) throw new ToolError('UNAVAILABLE', reply.failure);
    this.onSkipped(reply.answer.skipped);
    return reply.answer as ReturnType<Application[M]>;
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#stop('The source was closed. Try again.');
  }

  #start(): Worker {
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB };
    const worker = startWorker('sources/jvm/worker.js', { workerData: this.classpath, resourceLimits });
    worker.on('message', (reply: WorkerAnswer) => {
      if (worker !== this.#worker) return;
      this.#settle?.(reply);
      worker.unref();
    });
    worker.on('error', (error) => {
      if (worker === this.#worker) void this.#stop(`Can't read the classpath. ${messageOf(error)}`);
    });
    return worker;
  }

  /** Fails the request in progress and ends the thread. The next request starts a new thread. */
  async #stop(failure: string): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    this.#settle?.({ failure });
    await worker?.terminate();
  }
}
