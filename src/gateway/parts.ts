import { sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { within } from '../core/async.js';
import { OWN_SOURCE } from '../core/catalogue/entry.js';
import type { Inventory } from '../core/catalogue/inventory.js';
import { messageOf } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { withParsedOutcomes } from '../core/middleware.js';
import { withoutSecrets } from '../platform/config/references.js';
import type { Feature, Host, Plugin } from '../platform/plugin.js';
import { BUILT_IN } from './built-in.js';
import type { Configuration } from './configuration.js';

/** Shorter than the console's timeout, so that the console can show why a restart failed. */
const RESTART_WAIT_MS = 20_000;

/** A part that a configuration asks for. One without a plug-in stands in for a source that is disabled. */
export interface Plan {
  readonly name: string;
  readonly plugin: Plugin | undefined;
  readonly settings: unknown;
}

export interface OpenPart extends Plan {
  readonly part: Feature;
}

/** Says which parts to reopen, in addition to those whose settings have changed. */
export interface Change {
  /** Reopen the parts that have read one of these files or folders. */
  readonly paths?: readonly string[];
  /** Reopen this source. Without `paths`, every other part stays as it is. */
  readonly restart?: string;
  /** No operator is watching, so a source that can't open is disabled instead of failing the whole change. */
  readonly isUnattended?: boolean;
}

export const isSource = ({ plugin }: Plan): boolean => plugin?.kind !== 'feature';
/** Includes the plug-in's key, because a source may have the same name as a feature. */
const idOf = (plan: Plan): string => `${plan.plugin?.key} ${plan.name}`;

/** The parts that are open now. A reload prepares the next set beside them, then commits it or disposes of it. */
export class Parts {
  open: readonly OpenPart[] = [];
  /** The files and folders that each part has read. */
  readonly #pathsOf = new Map<string, Set<string>>();
  /** For each replaced part that is still finishing its calls or closing, a function that closes it now. */
  readonly #draining = new Set<() => Promise<void>>();

  constructor(private readonly inventory: Inventory) {}

  noteRead(plan: Plan, path: string): void {
    this.#pathsOf.set(idOf(plan), new Set(this.#pathsOf.get(idOf(plan))).add(path));
  }

  /** If opening a part fails, or `commit` throws, the parts that were open stay as they were. */
  async reconcile(
    configuration: Configuration,
    change: Change,
    hostFor: (plan: Plan) => Host,
    commit: (next: readonly OpenPart[]) => void,
  ): Promise<void> {
    const previous = this.open;
    const openings = await Promise.allSettled(
      plansOf(configuration).map(async (plan): Promise<OpenPart[]> => {
        const current = previous.find((open) => idOf(open) === idOf(plan));
        if (this.#stays(current, plan, change)) return current ? [{ ...plan, part: current.part }] : [];
        const part = await openPart(plan, hostFor(plan), configuration, change);
        return part ? [{ ...plan, part }] : [];
      }),
    );
    const next = openings.flatMap((opening) => (opening.status === 'fulfilled' ? opening.value : []));
    const without = (all: readonly OpenPart[], others: readonly OpenPart[]): OpenPart[] =>
      all.filter(({ part }) => !others.some((other) => other.part === part));
    try {
      for (const opening of openings) if (opening.status === 'rejected') throw opening.reason;
      checkNames(next);
      if (change.restart !== undefined) await refuseWorse(change.restart, previous, next);
      commit(next);
    } catch (failure) {
      await Promise.all(without(next, previous).map((unused) => this.#close(unused)));
      throw failure;
    }

    this.open = next;
    for (const { name, part, settings } of next) {
      const before = previous.find((open) => open.part === part);
      try {
        if (!before) part.start?.();
        else if (!isDeepStrictEqual(before.settings, settings)) part.reconfigure?.(settings);
      } catch (cause) {
        this.inventory.log.error(`"${name}" failed to take its settings.`, cause);
      }
    }
    await Promise.all(without(previous, next).map((old) => this.#retire(old)));
  }

  /** Sources close first, so that features still record the calls that this ends. */
  async close(): Promise<void> {
    const { open } = this;
    this.open = [];
    await Promise.all([...this.#draining].map((closeNow) => closeNow()));
    for (const group of [open.filter(isSource), open.filter((part) => !isSource(part))]) {
      await Promise.all(group.map((part) => this.#close(part)));
    }
  }

  #stays(current: OpenPart | undefined, plan: Plan, { paths, restart }: Change): boolean {
    if (isSource(plan) && plan.name === restart) return false;
    if (restart !== undefined && !paths) return true;
    const hasChanged = (read: string): boolean => (paths ?? []).some((path) => (path + sep).startsWith(read + sep));
    if (!current || current.plugin !== plan.plugin || [...(this.#pathsOf.get(idOf(plan)) ?? [])].some(hasChanged)) {
      return false;
    }
    return current.part.accepts?.(plan.settings) ?? isDeepStrictEqual(current.settings, plan.settings);
  }

  /** A reload doesn't wait for a part whose calls are still running. */
  async #retire(old: OpenPart): Promise<void> {
    const sources = (old.part.entries ?? []).map((entry) => ('source' in entry && entry.source) || old.name);
    // Features and hooks take part in the calls to every source.
    const isInEveryCall = !isSource(old) || old.part.hooks?.length;
    const drained = this.inventory.drain(isInEveryCall ? undefined : new Set([old.name, ...sources]));
    if (!drained) return this.#close(old);
    let closing: Promise<void> | undefined;
    const closeOnce = (): Promise<void> => {
      closing ??= this.#close(old).finally(() => this.#draining.delete(closeOnce));
      return closing;
    };
    this.#draining.add(closeOnce);
    void drained.then(closeOnce);
  }

  async #close({ name, part }: OpenPart): Promise<void> {
    try {
      await part.close?.();
    } catch (cause) {
      this.inventory.log.error(`"${name}" failed to close.`, cause);
    }
  }
}

function plansOf({ plugins, settings, disabled }: Configuration): Plan[] {
  const plans = plugins.flatMap((plugin): Plan[] => {
    const value = (settings as JsonObject)[plugin.key];
    if (plugin.kind === 'feature' || plugin.name) return [{ name: plugin.name ?? plugin.key, plugin, settings: value }];
    return Object.entries(value as JsonObject).map(([name, entry]) => ({ name, plugin, settings: entry }));
  });
  const standIns = [...disabled].map(([name, problem]) => ({ name, plugin: undefined, settings: problem }));
  const named = plans.filter(({ plugin }) => plugin?.hasNamedEntries).map(({ name }) => name);
  return [...plans, ...standIns.filter(({ name }) => !named.includes(name))];
}

async function openPart(
  plan: Plan,
  host: Host,
  { secrets }: Configuration,
  { isUnattended }: Change,
): Promise<Feature | undefined> {
  if (!plan.plugin) return { problem: String(plan.settings) };
  try {
    const part = await plan.plugin.open(plan.settings, host);
    return !part || (BUILT_IN as readonly Plugin[]).includes(plan.plugin) ? part : withParsedOutcomes(part);
  } catch (failure) {
    const message = withoutSecrets(messageOf(failure), [...secrets.values()]);
    if (isUnattended && isSource(plan)) return { problem: message, accepts: () => false };
    throw message === messageOf(failure) ? failure : new Error(message);
  }
}

/** A source opens before it has connected. A working source is replaced only once the new one has connected too. */
async function refuseWorse(name: string, previous: readonly OpenPart[], next: readonly OpenPart[]): Promise<void> {
  const [old, fresh] = [previous, next].map((parts) => parts.find((one) => isSource(one) && one.name === name)?.part);
  if (!old || old.problem || old.starting || !fresh) return;
  if (fresh.starting && !fresh.problem) await within(RESTART_WAIT_MS, fresh.starting);
  if (fresh.problem) throw new Error(fresh.problem);
  if (fresh.starting) throw new Error(`It did not start within ${RESTART_WAIT_MS / 1000} s.`);
}

function checkNames(parts: readonly OpenPart[]): void {
  const names = [OWN_SOURCE, ...parts.filter((open) => isSource(open) && !open.part.sources).map(({ name }) => name)];
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two sources are named "${repeated}". Rename one.`);
}
