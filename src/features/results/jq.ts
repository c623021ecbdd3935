// Runs jq as WebAssembly, with no access to our files or environment. It patches globals, so load it only in a worker.
import { messageOf } from '../../core/errors.js';
import { requirePackage } from '../../core/require-package.js';
import { cut } from '../../core/text.js';

/** Of the WebAssembly builds of jq, only this one has the memory for a result of 50 MB. */
interface JqWeb {
  raw(input: Uint8Array, program: string, flags: string[]): unknown;
}

type Write = (descriptor: number, vectors: number, count: number, written: number) => number;
type Instantiate = (
  code: unknown,
  imports: { wasi_snapshot_preview1: { fd_write: Write }; env: { emscripten_resize_heap: (bytes: number) => boolean } },
) => Promise<{ instance: { exports: { memory: { buffer: ArrayBuffer } } } }>;

/** Receives one output as JSON. Returns false to stop jq. */
type Take = (json: string) => boolean;

const PRELUDE = 'def env: {}; {} as $ENV | ';
const STDOUT = 1;
const NEWLINE = 0x0a;
const MAX_OUTPUT_MIB = 64;
const MAX_ERROR_BYTES = 1000;
const BASE_MEMORY_BYTES = 256 * 2 ** 20;
/** In the worst case, a list of tiny objects, jq needs about this many bytes of memory per byte of JSON. */
const MEMORY_FOR_A_BYTE = 64;
const ENOUGH = Symbol('enough');

export class Jq {
  #library!: JqWeb;
  #memory!: { buffer: ArrayBuffer };
  #fresh!: Uint8Array;
  #maxMemoryBytes = BASE_MEMORY_BYTES;
  #onWrite: ((descriptor: number, bytes: Buffer) => void) | undefined;

  /** The package exposes neither jq's memory nor its streaming output, so we intercept both while it loads. */
  static async load(): Promise<Jq> {
    const jq = new Jq();
    const wasm = Reflect.get(globalThis, 'WebAssembly') as { instantiate: Instantiate };
    const { instantiate } = wasm;
    wasm.instantiate = async (code, imports) => {
      wasm.instantiate = instantiate;
      imports.wasi_snapshot_preview1.fd_write = (...given) => jq.#write(...given);
      const grow = imports.env.emscripten_resize_heap;
      imports.env.emscripten_resize_heap = (bytes) => bytes >>> 0 <= jq.#maxMemoryBytes && grow(bytes);
      const made = await instantiate(code, imports);
      jq.#memory = made.instance.exports.memory;
      return made;
    };
    // Otherwise jq's environment would contain the path of this file.
    process.argv.splice(1);
    jq.#library = await requirePackage<Promise<JqWeb>>('jq-web');
    jq.#fresh = new Uint8Array(jq.#memory.buffer.slice(0));
    return jq;
  }

  /** WebAssembly memory never shrinks. */
  get memoryBytes(): number {
    return this.#memory.buffer.byteLength;
  }

  /** Throws jq's error message if the filter fails. Call `reset` before the next run. */
  run(filter: string, input: Uint8Array, isJson: boolean, take: Take): void {
    const output = lineWriter(take);
    let said = '';
    this.#maxMemoryBytes = BASE_MEMORY_BYTES + input.length * MEMORY_FOR_A_BYTE;
    this.#onWrite = (descriptor, bytes) => {
      if (descriptor === STDOUT) output(bytes);
      else if (said.length < MAX_ERROR_BYTES * 2) said += bytes.toString('latin1', 0, MAX_ERROR_BYTES * 2);
    };
    try {
      this.#library.raw(input, PRELUDE + filter, isJson ? ['-cM'] : ['-cMRs']);
    } catch (failure) {
      if (failure === ENOUGH) return;
      const message = Buffer.from(said, 'latin1')
        .toString()
        .replaceAll(PRELUDE, '')
        .replace(/ \((at inputString:\d+|Unix shell quoting issues\?)\)/g, '');
      throw new Error(cut(message.trim() || messageOf(failure), MAX_ERROR_BYTES));
    } finally {
      this.#onWrite = undefined;
    }
  }

  /** Restores jq's memory to its initial state, so that a run cannot see data from an earlier run. */
  reset(): void {
    new Uint8Array(this.#memory.buffer).fill(0, this.#fresh.length).set(this.#fresh);
  }

  /** WASI's `fd_write`: each vector is an address and a length. */
  #write(...[descriptor, vectors, count, written]: Parameters<Write>): number {
    const { buffer } = this.#memory;
    const view = new DataView(buffer);
    let total = 0;
    for (let at = vectors; at < vectors + count * 8; at += 8) {
      const bytes = Buffer.from(buffer, view.getUint32(at, true), view.getUint32(at + 4, true));
      this.#onWrite?.(descriptor, bytes);
      total += bytes.length;
    }
    view.setUint32(written, total, true);
    return 0;
  }
}

/** Splits jq's output into lines, one per value. Throwing from here is how we stop jq early. */
function lineWriter(take: Take): (bytes: Buffer) => void {
  let pieces: Buffer[] = [];
  let held = 0;
  return (bytes) => {
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      if (!take(Buffer.concat([...pieces, bytes.subarray(start, end)]).toString())) throw ENOUGH;
      [pieces, held, start] = [[], 0, end + 1];
    }
    held += bytes.length - start;
    if (held > MAX_OUTPUT_MIB * 2 ** 20) throw new Error(`One output is over the limit of ${MAX_OUTPUT_MIB} MiB.`);
    if (start < bytes.length) pieces.push(Buffer.from(bytes.subarray(start)));
  };
}
