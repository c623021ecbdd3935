import { openGateway } from '../gateway/gateway.js';
import { banner } from './banner.js';
import { print, printJson, reserveStdout, stopRequested } from './process.js';
import { type CommonOptions, logWarnings, openProject } from './project.js';
import { reloadOnHangup } from './reload.js';
import { COUNT_WAIT_MS } from './text.js';

interface ServeOptions extends CommonOptions {
  host?: string;
  port?: number;
  watch?: boolean;
}

export async function serve(options: ServeOptions): Promise<void> {
  if (options.json) reserveStdout();
  const opening = openProject(options);
  const stopReloading = reloadOnHangup(opening);
  const project = await opening;
  const { runtime } = project;
  const gateway = await openGateway(runtime, options.host);
  try {
    const stopWatching = options.watch ? await (await import('./watch.js')).watchProject(project) : undefined;
    const { url, port, console: consoleUrl } = await gateway.listen({ port: options.port });
    const stopped = stopRequested();

    // A program that reads the JSON needs the URL quickly, so it doesn't wait for a complete count.
    const starting = await gateway.registry.inventory.startup.lateAfter(options.json ? 0 : COUNT_WAIT_MS);
    const tools = gateway.registry.list();
    const { publicUrl = url, auth } = runtime.settings;
    if (options.json) printJson({ url, port, tools: tools.length, starting, console: consoleUrl });
    else print(banner(publicUrl, consoleUrl, tools, typeof auth === 'object', starting));
    void logWarnings(runtime);

    await stopped;
    await stopWatching?.();
  } finally {
    await stopReloading();
    await gateway.close();
  }
}
