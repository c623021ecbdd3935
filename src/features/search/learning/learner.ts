import { setImmediate as letOthersRun } from 'node:timers/promises';
import { ownerOf, type Principal } from '../../../core/access/principal.js';
import { within } from '../../../core/async.js';
import { OWN_SOURCE } from '../../../core/catalogue/entry.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import { messageOf } from '../../../core/errors.js';
import type { CallRecord } from '../../../core/middleware.js';
import type { SearchHost } from '../ranking/searcher.js';
import { termOf, wordsOf } from '../ranking/terms.js';
import type { Recalled } from './gains.js';
import type { Lesson, LessonRepository, Link } from './repository.js';
import { Trails } from './trails.js';

const MAX_TERMS = 24;
const MAX_WAITING = 1000;
const READ_TIMEOUT_MS = 1000;
const PAUSE_MS = 30_000;

/** Learns from each search that a successful call follows. A failure is logged, and never thrown. */
export class Learner {
  readonly #trails = new Trails();
  readonly #waiting: Lesson[] = [];
  #repository: Promise<LessonRepository> | undefined;
  #writing: Promise<void> | undefined;
  /** A read that timed out and is still running. Searches skip the store until it finishes. */
  #lateRead: Promise<unknown> | undefined;
  #pausedUntil = 0;

  constructor(private readonly host: SearchHost) {}

  async recall(principal: Principal, query: string): Promise<Recalled | undefined> {
    const words = this.#wordsOf(query);
    const terms = termsOf(words);
    if (terms.length === 0 || this.#lateRead || Date.now() < this.#pausedUntil) return undefined;
    const read = async (): Promise<Link[]> => {
      await this.#writing;
      return (await this.#open()).read(ownerOf(principal), terms);
    };
    const reading = read().catch((failure) => this.#pause(failure));
    const links = await within(READ_TIMEOUT_MS, reading, () => {
      this.#lateRead = reading.finally(() => {
        this.#lateRead = undefined;
      });
    });
    return links ? { words, links } : undefined;
  }

  noteSearch(principal: Principal, query: string, found: readonly Tool[]): void {
    const terms = termsOf(this.#wordsOf(query));
    const names = found.map(({ name }) => name);
    if (terms.length > 0) this.#trails.add(ownerOf(principal), terms, names);
  }

  noteCall({ kind, name, source, call, error }: CallRecord): void {
    if (this.#trails.isEmpty || error || kind !== 'tool' || source === OWN_SOURCE) return;
    // The caller chose the calls in a script, but not the calls that one tool makes to another.
    if (call.parent && call.parent.source !== OWN_SOURCE) return;
    const caller = ownerOf(call.principal);
    for (const credit of this.#trails.follow(caller, name)) {
      if (this.#waiting.length >= MAX_WAITING || Date.now() < this.#pausedUntil) return;
      this.#waiting.push({ ...credit, caller, tool: name });
      this.#writing ??= this.#write();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#writing, this.#lateRead]);
  }

  async #write(): Promise<void> {
    while (this.#waiting.length > 0) {
      // Let the call's response go out first.
      await letOthersRun();
      const lessons = this.#waiting.splice(0, 50);
      await this.#open()
        .then((repository) => repository.write(lessons))
        .catch((failure) => this.#pause(failure));
    }
    this.#writing = undefined;
  }

  #open(): Promise<LessonRepository> {
    this.#repository ??= import('./repository.js').then(
      ({ LessonRepository }) => new LessonRepository(this.host.store),
    );
    return this.#repository;
  }

  #pause(failure: unknown): void {
    if (Date.now() >= this.#pausedUntil)
      this.host.log.warn(`Search goes without learning for ${PAUSE_MS / 1000} s. ${messageOf(failure)}`);
    this.#pausedUntil = Date.now() + PAUSE_MS;
    this.#waiting.length = 0;
  }

  /**
   * Returns the whole phrase and then each word. The phrase matters for queries of only stop words, such as "who am I".
   */
  #wordsOf(query: string): string[] {
    // A word with a digit or an @ is a value, such as an id, an address or a key, and does not describe a tool.
    const text = this.host.redactor
      .text(query)
      .split(/\s+/)
      .filter((piece) => !/[\d@]/.test(piece))
      .join(' ');
    const phrase = text.toLowerCase().match(/[\p{L}\p{M}]+/gu);
    const byTerm = new Map(wordsOf(text).map((word) => [termOf(word), word]));
    return phrase ? [`"${phrase.join(' ')}"`, ...byTerm.values()].slice(0, 1 + MAX_TERMS) : [];
  }
}

const termsOf = (words: readonly string[]): string[] => words.map((word, index) => (index > 0 ? termOf(word) : word));
