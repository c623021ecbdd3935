import { sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../core/errors.js';
import type { Source } from '../core/ports/source.js';
import { withoutSecrets } from '../platform/config/references.js';

/** A configured source that is not open yet. */
export interface SourcePlan {
  readonly name: string;
  readonly kind: string;
  readonly settings: unknown;
  open(): Promise<Source>;
}

/** Stands in for a source that can't be opened, and says why. */
export function disabledPlan(name: string, problem: string): SourcePlan {
  return { name, kind: 'disabled', settings: problem, open: async () => ({ definitions: [], problem }) };
}

/** The same plan, but a failure to open costs only its own source. */
export function isolated(plan: SourcePlan): SourcePlan {
  return { ...plan, open: () => plan.open().catch((failure) => disabledPlan(plan.name, messageOf(failure)).open()) };
}

/** The same plan, but a failure to open quotes none of these values. */
export function discreet(plan: SourcePlan, secrets: readonly string[]): SourcePlan {
  const hide = (failure: unknown): never => {
    const message = withoutSecrets(messageOf(failure), secrets);
    throw message === messageOf(failure) ? failure : new Error(message);
  };
  return { ...plan, open: () => plan.open().catch(hide) };
}

interface Opened {
  readonly plan: SourcePlan;
  readonly source: Source;
}

/** The sources that are open now. */
export class OpenSources {
  #open = new Map<string, Opened>();
  /** The files and folders that each source has read. */
  readonly #pathsOf = new Map<string, Set<string>>();
  readonly #stale = new Set<string>();

  get byName(): Map<string, Source> {
    return sourcesOf(this.#open);
  }

  kindOf(name: string): string {
    return this.#open.get(name)?.plan.kind ?? '';
  }

  noteRead(name: string, path: string): void {
    this.#pathsOf.set(name, (this.#pathsOf.get(name) ?? new Set<string>()).add(path));
  }

  /** The next `replace` opens it anew, though nothing of its own has changed. */
  markStale(name: string): void {
    this.#stale.add(name);
  }

  /**
   * Opens each source that is new, has other settings, or has read one of `changedPaths`, and hands all to `adopt`.
   * If either fails, the sources that were open stay as they were.
   */
  async replace(
    plans: readonly SourcePlan[],
    changedPaths: readonly string[],
    adopt: (sources: Map<string, Source>) => void,
  ): Promise<void> {
    const previous = this.#open;
    const openings = await Promise.allSettled(
      plans.map(async (plan): Promise<Opened> => {
        const current = previous.get(plan.name);
        const stays = current && !this.#isStale(plan.name, changedPaths) && fits(current, plan);
        return { plan, source: stays ? current.source : await plan.open() };
      }),
    );
    const opened = openings.flatMap((opening) => (opening.status === 'fulfilled' ? [opening.value] : []));
    const next = new Map(opened.map((entry) => [entry.plan.name, entry]));

    try {
      for (const opening of openings) if (opening.status === 'rejected') throw opening.reason;
      adopt(sourcesOf(next));
      this.#open = next;
      for (const { plan, source } of opened) {
        const before = previous.get(plan.name);
        if (before?.source === source && !isDeepStrictEqual(before.plan.settings, plan.settings))
          source.reconfigure?.(plan.settings);
      }
    } finally {
      const unused = [...previous.values(), ...opened].filter(
        ({ plan, source }) => this.#open.get(plan.name)?.source !== source,
      );
      await Promise.allSettled(unused.map(({ source }) => source.close?.()));
    }
  }

  #isStale(name: string, changedPaths: readonly string[]): boolean {
    const hasChanged = (read: string): boolean => changedPaths.some((path) => (path + sep).startsWith(read + sep));
    return this.#stale.delete(name) || [...(this.#pathsOf.get(name) ?? [])].some(hasChanged);
  }
}

function fits({ plan, source }: Opened, next: SourcePlan): boolean {
  return (
    plan.kind === next.kind &&
    (isDeepStrictEqual(plan.settings, next.settings) || source.accepts?.(next.settings) === true)
  );
}

function sourcesOf(opened: ReadonlyMap<string, Opened>): Map<string, Source> {
  return new Map([...opened].map(([name, { source }]) => [name, source]));
}
