// Kills the SQLite process if the gateway has exited or memory use is too high. This runs in a worker thread, because a
// query blocks the main thread.
import { workerData as gatewayPid } from 'node:worker_threads';

/** The result limit is not enough, because the driver reads 100 rows at a time whatever their size. */
const MAX_MEMORY_BYTES = 1024 ** 3;

setInterval(() => {
  const isOrphan = process.ppid !== gatewayPid;
  if (isOrphan || process.memoryUsage.rss() > MAX_MEMORY_BYTES) process.kill(process.pid, 'SIGKILL');
}, 250);
