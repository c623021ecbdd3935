import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { watch } from 'chokidar';
import type { Project } from './project.js';
import { reloadAndReport } from './reload.js';

/** Editors save in several steps. */
const SETTLE_MS = 80;
/** Only existing paths can be watched. Missing paths are polled at this interval. */
const LOOK_AGAIN_MS = 300;

/** Reloads on each change, one reload at a time. Resolves to the function that stops watching. */
export async function watchProject(project: Project): Promise<() => Promise<void>> {
  const { dependencies, log } = project.runtime;
  const watched = new Set([...dependencies].filter(existsSync));
  const watcher = watch([...watched], {
    ignoreInitial: true,
    ignored: (path) => !dependencies.has(path) && /^(node_modules$|\.)/.test(basename(path)),
  });
  /** Kept until a reload succeeds. */
  const changed: string[] = [];
  let reloading = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;

  const reloadChanged = async (): Promise<void> => {
    // File times come from a coarser clock.
    const startedAt = Date.now() - SETTLE_MS / 2;
    const paths = [...changed];
    if (await reloadAndReport(project, paths)) changed.splice(0, paths.length);
    // What changed while it was being read was not yet watched.
    reloadSoon(watchNewPaths().filter((path) => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > startedAt));
  };
  const reloadSoon = (paths: readonly string[]): void => {
    if (paths.length === 0 || isStopped) return;
    changed.push(...paths);
    clearTimeout(timer);
    timer = setTimeout(() => {
      reloading = reloading.then(reloadChanged);
    }, SETTLE_MS);
  };
  const watchNewPaths = (): string[] => {
    const paths = [...dependencies].filter((path) => !watched.has(path) && existsSync(path));
    for (const path of paths) watched.add(path);
    if (paths.length > 0) watcher.add(paths);
    return paths;
  };

  watcher.on('error', (cause) => log.error('Watching for changes failed.', cause));
  watcher.on('all', (event, path) => {
    if (event === 'unlink' || event === 'unlinkDir') watched.delete(path);
    // A tool may write data beside its code.
    if (dependencies.has(path) || /\.[cm]?[jt]s$/.test(path)) reloadSoon([path]);
  });
  // The poll waits for a running reload, whose new imports would otherwise look like new files.
  const lookout = setInterval(() => void reloading.then(() => reloadSoon(watchNewPaths())), LOOK_AGAIN_MS);
  await once(watcher, 'ready');

  return async () => {
    // A reload that began after this would open parts that nothing closes.
    isStopped = true;
    clearInterval(lookout);
    clearTimeout(timer);
    await reloading;
    await watcher.close();
  };
}
