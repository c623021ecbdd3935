import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { ownerOf } from '../../core/access/principal.js';
import { within } from '../../core/async.js';
import type { Call } from '../../core/call.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { FairQueue } from '../../core/fair-share.js';
import { startWorker } from '../../platform/worker.js';

export interface Query {
  readonly jq?: string;
  readonly find?: string;
  readonly offset: number;
  readonly maxBytes: number;
  readonly isJson: boolean;
  /** Asks for all of jq's outputs, rather than a page of them. */
  readonly isWhole?: boolean;
}

export type Answer = ({ texts: string[] } | { mistake: string }) & { isReusable: boolean };

export type Searcher = Pick<Call, 'principal' | 'signal' | 'onStop' | 'throwIfStopped'>;

/** An error that jq reported, as opposed to a timeout or a crashed thread. */
export class FilterError extends ToolError {}

/** Each search holds a whole result in memory, and jq several times that. */
const MAX_RUNNING = 2;
const MAX_WAITING = 100;
const BASE_SECONDS = 5;
const BYTES_FOR_A_SECOND = 2_000_000;
const BASE_HEAP_MIB = 512;
/** A result larger than this gets a new thread, with a heap sized for it. */
const WARM_BYTES = 4 * 2 ** 20;
const IDLE_MS = 10 * 60_000;

const queue = new FairQueue(MAX_RUNNING, MAX_WAITING, 'searches');

/** Idle threads, kept for reuse. They do not keep the process alive. */
const idle = new Map<Worker, NodeJS.Timeout>();

/** Searches on a worker thread, so that a slow filter cannot block calls. A thread that times out is terminated. */
export function searchInThread(
  query: Query,
  bytes: number,
  pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  call: Searcher,
): Promise<string[]> {
  return queue.run(ownerOf(call.principal), call, async () => {
    call.throwIfStopped();
    const content = new Uint8Array(bytes);
    let filled = 0;
    for await (const piece of pieces) {
      content.set(piece, filled);
      filled += piece.length;
    }
    const isSmall = bytes <= WARM_BYTES;
    const worker = (isSmall && takeIdle()) || startThread(Math.max(bytes, WARM_BYTES));
    const seconds = BASE_SECONDS + Math.floor(bytes / BYTES_FOR_A_SECOND);
    let answer: Answer | undefined;
    try {
      worker.postMessage({ query, content }, [content.buffer]);
      const answering = once(worker, 'message', { signal: call.signal }).catch((cause) => {
        throw new ToolError('INVALID_INPUT', `The search was stopped: ${messageOf(cause)}. Narrow it.`);
      });
      answer = (await within(seconds * 1000, answering))?.[0];
      if (!answer) throw new ToolError('TIMEOUT', `The search was stopped after ${seconds} s. Narrow it.`);
      if ('mistake' in answer) throw new FilterError('INVALID_INPUT', `jq failed: ${answer.mistake}`);
      return answer.texts;
    } finally {
      if (isSmall && answer?.isReusable) keepIdle(worker);
      else await worker.terminate();
    }
  });
}

function startThread(bytes: number): Worker {
  const worker = startWorker('features/results/search-worker.js', {
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: BASE_HEAP_MIB + Math.ceil((bytes * 4) / 2 ** 20) },
  });
  // A running search handles its thread's error itself. This handler removes a failed thread from the idle pool.
  return worker.on('error', () => forget(worker));
}

function takeIdle(): Worker | undefined {
  const worker = [...idle.keys()].at(-1);
  if (worker) forget(worker);
  return worker;
}

function keepIdle(worker: Worker): void {
  const end = (): void => {
    forget(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.set(worker, setTimeout(end, IDLE_MS).unref());
}

function forget(worker: Worker): void {
  clearTimeout(idle.get(worker));
  idle.delete(worker);
}
