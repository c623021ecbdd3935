// The child process that runs SQLite statements. A thread in native code can't be interrupted, but a process can be
// killed.
import { type ErrorInfo, messageOf, ToolError } from '../../../core/errors.js';
import { startWorker } from '../../../platform/worker.js';
import { queryFailed, unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import { execute, type Job } from './execute.js';

export type JobOutcome = { result: QueryResult } | { error: ErrorInfo };

/** A closed connection holds files and memory until garbage collection, and V8 doesn't count that native memory. */
const JOBS_PER_COLLECTION = 20;
let jobs = 0;

function answer(job: Job): JobOutcome {
  try {
    return { result: execute(job) };
  } catch (error) {
    const { code } = error as { code?: string };
    if (code === 'SQLITE_NOTADB') return { error: unreachable(`${job.path} is not an SQLite database`).info };
    return { error: (error instanceof ToolError ? error : queryFailed(messageOf(error), { code })).info };
  }
}

startWorker('sources/sql/sqlite/watchdog.js', { workerData: Number(process.argv[2]) }).unref();
// Ctrl-C reaches the whole process group, and the gateway may still want to finish its calls.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('message', (job: Job) => {
  process.send?.(answer(job));
  if (++jobs % JOBS_PER_COLLECTION === 0) globalThis.gc?.();
});
