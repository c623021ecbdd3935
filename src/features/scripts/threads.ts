import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Worker } from 'node:worker_threads';
import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { messageOf } from '../../core/errors.js';
import { FairQueue } from '../../core/fair-share.js';
import { startWorker } from '../../platform/worker.js';
import type { Answer, End, FromThread, Request, Start } from './messages.js';
import type { Engine } from './sandbox.js';

const MAX_THREADS = 8;
const MAX_WAITING = 200;
const IDLE_MS = 300_000;
/** How long a script gets to stop and report its position before its thread is terminated. */
const STOP_MS = 250;

type Serve = (request: Request) => Promise<Answer>;

const queue = new FairQueue(MAX_THREADS, MAX_WAITING, 'scripts', () => true);
const idle: Thread[] = [];

/** Node's types leave this global out. */
declare const WebAssembly: { Module: new (bytes: Uint8Array) => Engine['wasm'] };

function compile(file: string): Engine['wasm'] {
  return new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve(`quickjs-wasi/${file}`)));
}

/** Compiled once for all threads, so that they share the code that V8 has optimized. */
const engine: Engine = {
  wasm: compile('quickjs.wasm'),
  extensions: ['encoding', 'structured-clone'].map((name) => ({ name, wasm: compile(`${name}.so`) })),
};

/** Each script gets its own thread, so that terminating the thread affects no other script. */
export function runInThread(start: Start, call: Call, serve: Serve): Promise<End> {
  return queue.run(ownerOf(call.principal), call, () => {
    call.throwIfStopped();
    return (idle.pop() ?? new Thread()).run(start, call, serve);
  });
}

class Thread {
  /** This flag is in shared memory, because a busy thread cannot receive messages. */
  readonly #stopFlag = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker: Worker;
  #script: { serve: Serve; end: (end: End) => void } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    this.#worker = startWorker('features/scripts/sandbox-worker.js', {
      workerData: { stopFlag: this.#stopFlag, engine },
      env: {},
    });
    this.#worker.on('message', (message: FromThread) => this.#receive(message));
    this.#worker.on('error', (cause) => this.#discard(`The sandbox failed: ${messageOf(cause)}`));
  }

  async run(start: Start, call: Call, serve: Serve): Promise<End> {
    clearTimeout(this.#timer);
    Atomics.store(this.#stopFlag, 0, 0);
    this.#worker.ref();
    this.#worker.postMessage(start);
    const stopListening = call.onStop(() => this.#stop());
    const ending = await new Promise<End>((end) => {
      this.#script = { serve, end };
    });
    stopListening();
    clearTimeout(this.#timer);
    if (ending.isSpent) void this.#worker.terminate();
    else this.#rest();
    return ending;
  }

  #receive(message: FromThread): void {
    const script = this.#script;
    if (message.type === 'end') this.#end(message);
    else void script?.serve(message).then((answer) => this.#script === script && this.#worker.postMessage(answer));
  }

  #end(ending: End): void {
    this.#script?.end(ending);
    this.#script = undefined;
  }

  #stop(): void {
    Atomics.store(this.#stopFlag, 0, 1);
    this.#worker.postMessage({ type: 'stop' });
    this.#timer = setTimeout(() => this.#discard('The script was stopped.'), STOP_MS);
  }

  #rest(): void {
    this.#worker.unref();
    this.#timer = setTimeout(() => this.#discard('The thread was idle.'), IDLE_MS).unref();
    idle.push(this);
  }

  #discard(message: string): void {
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
    this.#end({ type: 'end', failure: { message }, logs: [], isSpent: true });
    void this.#worker.terminate();
  }
}
