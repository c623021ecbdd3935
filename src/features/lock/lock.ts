import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Entry, Offer } from '../../core/catalogue/entry.js';
import { messageOf } from '../../core/errors.js';
import type { Feature, Host } from '../../platform/plugin.js';
import { changesBetween } from './changes.js';
import { LOCK_FILE, type Locked } from './file.js';
import type { Change, ChangeReport } from './report.js';
import { lastSeen, readHistory, remember } from './repository.js';
import { isPersonal, itemOf, type Snapshot, snapshotOf } from './snapshot.js';

const NAMED_IN_A_LINE = 20;

/** Logs changes in imported sources, and holds back every item that differs from the lock file. */
export class Lock implements Feature {
  /** The sources that have a review scheduled. */
  readonly #due = new Set<string>();
  /** Each source's entries at its last review. */
  readonly #reviewed = new Map<string, Offer['entries']>();
  #reviewing: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(
    private readonly host: Host,
    readonly path: string,
    private readonly locked: Locked | undefined,
  ) {}

  get isLocked(): boolean {
    return this.locked !== undefined;
  }

  /** Never stays open, so that every reload reads the file again. */
  accepts(): boolean {
    return false;
  }

  holdsBack(offered: Entry | string, source: string): boolean {
    // The catalogue emits no change if every new item is held back, so the review has to start here.
    this.#reviewSoon(source);
    const item = this.locked && itemOf(offered, this.host.redactor);
    if (!item) return false;
    const [label, fields] = item;
    const agreed = this.locked?.get(source)?.get(label);
    return isPersonal(label) ? !agreed : !isDeepStrictEqual(agreed, fields);
  }

  warnings(): string[] {
    return this.host.isServing ? [] : this.#imported().flatMap(([source, offer]) => this.#warningOf(source, offer));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#reviewing;
  }

  async report(): Promise<ChangeReport> {
    const imported = this.#imported();
    return {
      isLocked: this.isLocked,
      heldBack: imported.flatMap(([source, offer]) => this.#heldBack(source, offer)),
      history: imported.length > 0 ? await readHistory(this.host.store) : [],
    };
  }

  /** Computes the file's new content. A source that is down keeps its current part of the file. */
  async propose(): Promise<{ next: Locked; changes: Change[]; down: { source: string; problem: string }[] }> {
    const { inventory, redactor, store } = this.host;
    const next = new Map<string, Snapshot>();
    const down = [];
    for (const [source, offer] of inventory.sources) {
      const agreed = this.locked?.get(source);
      const problem = offer.problem ?? (offer.starting && 'It is still starting.');
      if (problem) {
        if (agreed) next.set(source, agreed);
        if (agreed || offer.isImported) down.push({ source, problem: redactor.forLog(problem) });
      } else if (offer.isImported) {
        // Only a serving gateway learns what a server lists to each person.
        const seen = offer.perCaller && (await lastSeen(store, source));
        const personal = [...(agreed ?? []), ...(seen ?? [])].filter(([label]) => isPersonal(label));
        next.set(source, new Map([...personal, ...snapshotOf(offer, redactor)]));
      }
    }
    const changes = [...new Set([...(this.locked?.keys() ?? []), ...next.keys()])].flatMap((source) =>
      changesBetween(source, this.locked?.get(source), next.get(source) ?? new Map()),
    );
    return { next, changes, down };
  }

  #imported(): [string, Offer][] {
    return this.host.inventory.sources.filter(([, { isImported }]) => isImported);
  }

  #heldBack(source: string, offer: Offer): Change[] {
    if (!this.locked) return [];
    const changes = changesBetween(source, this.locked.get(source), snapshotOf(offer, this.host.redactor));
    return changes.filter(({ kind }) => kind !== 'removed');
  }

  #warningOf(source: string, offer: Offer): string[] {
    const held = this.#heldBack(source, offer);
    const advice = 'See the difference with `toolyard lock --check`, and accept it with `toolyard lock`.';
    return held.length > 0 ? [`${source}: Held back by ${LOCK_FILE}: ${summaryOf(held)}. ${advice}`] : [];
  }

  #reviewSoon(source: string): void {
    if (!this.host.isServing || this.#due.has(source)) return;
    this.#due.add(source);
    void nextTurn().then(() => {
      this.#due.delete(source);
      this.#reviewing = this.#reviewing
        .then(() => this.#review(source))
        .catch((failure) => this.host.log.warn(`${source}: Its changes can't be recorded. ${messageOf(failure)}`));
    });
  }

  async #review(source: string): Promise<void> {
    const { inventory, log, redactor, store } = this.host;
    const offer = this.#imported().find(([name]) => name === source)?.[1];
    if (this.#isClosed || !inventory.features.includes(this) || !offer) return;
    if (offer.starting) return void offer.starting.then(() => this.#reviewSoon(source));
    if (offer.problem || this.#reviewed.get(source) === offer.entries) return;
    this.#reviewed.set(source, offer.entries);
    for (const warning of this.#warningOf(source, offer)) log.warn(warning);
    const changes = await remember(store, source, snapshotOf(offer, redactor));
    if (changes.length > 0) log.warn(`${source}: It has changed what it offers: ${summaryOf(changes)}.`);
  }
}

function summaryOf(changes: readonly Change[]): string {
  const named = changes.slice(0, NAMED_IN_A_LINE).map(({ item, kind }) => `${item} (${kind})`);
  const more = changes.length - named.length;
  return named.join(', ') + (more > 0 ? `, and ${more} more` : '');
}
