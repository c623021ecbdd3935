// A thread that ends its process for what a main thread deep in a query would never notice.
import { workerData as gatewayPid } from 'node:worker_threads';

/** The driver reads a hundred rows at a time, however large, before the limit on a result can stop it. */
const MAX_MEMORY_BYTES = 1024 ** 3;

setInterval(() => {
  const isOrphan = process.ppid !== gatewayPid;
  if (isOrphan || process.memoryUsage.rss() > MAX_MEMORY_BYTES) process.kill(process.pid, 'SIGKILL');
}, 250);
