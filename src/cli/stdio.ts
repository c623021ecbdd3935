import { finished } from 'node:stream/promises';
import { StdioEndpoint } from '../surfaces/mcp/stdio.js';
import { STDIN, withholdFromChildren } from './child-streams.js';
import { output, reserveStdout, stopRequested } from './process.js';
import { type CommonOptions, logWarnings, openProject } from './project.js';

/** A script that pipes requests in closes stdin at once, and still wants its answers. */
const LAST_ANSWERS_MS = 1500;

export async function stdio(options: CommonOptions & { watch?: boolean }): Promise<void> {
  reserveStdout();
  withholdFromChildren(STDIN, 'ignore');
  const project = await openProject(options);
  const { runtime } = project;
  const stopWatching = options.watch ? await (await import('./watch.js')).watchProject(project) : undefined;
  void logWarnings(runtime);

  runtime.searching.keepPrepared();
  const endpoint = new StdioEndpoint(runtime.registry.pipeline, runtime.activity, process.stdin, output);
  const clientLeft = finished(process.stdin, { writable: false })
    .catch(() => {})
    .then(() => setTimeout(() => endpoint.cancelAll(), LAST_ANSWERS_MS));
  await Promise.race([clientLeft, stopRequested()]);

  await stopWatching?.();
  endpoint.close();
  await runtime.close();
}
