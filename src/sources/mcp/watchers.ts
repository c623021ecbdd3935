import { ToolError } from '../../core/errors.js';

const MAX_WATCHED = 10_000;

/** Who watches which resource. The server is asked once for each, however many watch it. */
export class Watchers {
  readonly #byUri = new Map<string, Set<() => void>>();
  #isReportDue = false;

  constructor(private readonly follow: (uris: ReadonlySet<string>) => void) {}

  get uris(): ReadonlySet<string> {
    return new Set(this.#byUri.keys());
  }

  add(uri: string, changed: () => void): () => void {
    const watchers = this.#byUri.get(uri) ?? new Set();
    if (watchers.size === 0) {
      if (this.#byUri.size >= MAX_WATCHED) {
        throw new ToolError(
          'RATE_LIMITED',
          `${MAX_WATCHED} of this server's resources are watched, which is the limit.`,
        );
      }
      this.#byUri.set(uri, watchers);
      this.report();
    }
    const watcher = (): void => changed();
    watchers.add(watcher);
    return () => {
      if (!watchers.delete(watcher) || watchers.size > 0) return;
      this.#byUri.delete(uri);
      this.report();
    };
  }

  /** Has the addresses followed, once for all changes of this tick. */
  report(): void {
    if (this.#isReportDue) return;
    this.#isReportDue = true;
    queueMicrotask(() => {
      this.#isReportDue = false;
      this.follow(this.uris);
    });
  }

  updated(uri: string): void {
    for (const watcher of this.#byUri.get(uri) ?? []) watcher();
  }
}
