// V8 frees a buffer only when it collects garbage, and it decides when to collect by the size of the heap. A relay
// allocates little on the heap, so its buffers pile up until they force a full collection, once for every 64 MiB.
// Collecting only the young generation sooner is far cheaper, and saves a quarter of the CPU time of a 50 KB result.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 8 * 1024 * 1024;
/** Larger messages are often still being written after two collections, which then gain nothing. */
const MAX_COUNTED_BYTES = 256 * 1024;

type Collect = (options: { type: 'minor' }) => void;

let collect = globalThis.gc as Collect | undefined;
let spentBytes = 0;

/** Call with the size of each message that is sent from buffers. */
export function noteSpent(bytes: number): void {
  if (bytes <= MAX_COUNTED_BYTES) spentBytes += bytes;
  if (spentBytes < COLLECT_EVERY_BYTES) return;
  spentBytes = 0;
  setImmediate(collectYoung).unref();
}

function collectYoung(): void {
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as Collect;
    setFlagsFromString('--no-expose-gc');
  }
  collect({ type: 'minor' });
}
