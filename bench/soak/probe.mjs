// Preloaded into the gateway. On request, it collects garbage and sends the memory usage to the parent process.
import { setTimeout as sleep } from 'node:timers/promises';

process.on('message', async () => {
  // Buffers are freed a moment after the collection that finds them dead.
  for (let pass = 0; pass < 3; pass++) {
    globalThis.gc();
    await sleep(50);
  }
  process.send(process.memoryUsage());
});
process.channel?.unref();
