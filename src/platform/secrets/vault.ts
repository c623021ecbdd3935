import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { within } from '../../core/async.js';
import type { Awaitable } from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import { stringifyJson } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import { didYouMean } from '../../core/names.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { SecretReference } from '../config/references.js';
import type { Verdict } from './kv.js';
import { type Entry, isWellFormed, VaultReader } from './reader.js';
import type { VaultSettings } from './settings.js';

const DEFAULT_REFRESH_MS = 30_000;
const MISS_REMEMBERED_MS = 2000;
/** A round reads all shared secrets again. At most one round starts in this time, however many calls ask for one. */
const ROUND_GAP_MS = 500;
const REFRESH_WAIT_MS = 2000;
const MAX_PATHS = 1000;
const MAX_PERSONAL_PATHS = 10_000;

const MALFORMED: Verdict = { problem: 'Write its path as `vault kv get` takes it, such as secret/team/service.' };

type Secret = Readonly<Record<string, unknown>>;

interface VaultHost {
  readonly redactor: Redactor;
  readonly log: Logger;
  /** Called when a secret that was requested earlier changes, disappears or appears. */
  onChange?(): void;
}

/** No configuration depends on one caller's secret, so it has no `onChange`. */
type PersonalEntry = Entry & { suspectedAt?: number };

/** Neither loads the Vault client nor contacts Vault until the first read. */
export function openVault(settings: VaultSettings | undefined, host: VaultHost): Vault {
  return new Vault(settings ?? {}, host);
}

export function valueIn(secret: Secret, { path, key }: SecretReference): string {
  const value = Object.hasOwn(secret, key) ? secret[key] : null;
  if (value !== null) return typeof value === 'string' ? value : stringifyJson(value);
  const advice = didYouMean(key, Object.keys(secret)) ?? `Add it: \`vault kv patch ${path} ${key}=VALUE\`.`;
  throw new Error(`The secret ${path} has no key "${key}". ${advice}`);
}

/** Secrets from Vault, held in memory and kept current. */
export class Vault {
  readonly #entries = new Map<string, Entry>();
  readonly #personal = new LRUCache<string, PersonalEntry>({ max: MAX_PERSONAL_PATHS });
  readonly #reader: VaultReader;
  readonly #refreshMs: number;
  #poll: NodeJS.Timeout | undefined;
  /** Resolves when another round may start. */
  #rested: Promise<unknown> = Promise.resolve();
  #nextRound: Promise<void> | undefined;

  constructor(
    settings: VaultSettings,
    private readonly host: VaultHost,
  ) {
    this.#reader = new VaultReader(settings, host);
    this.#refreshMs = settings.refresh ?? DEFAULT_REFRESH_MS;
  }

  /** Returns synchronously once the secret is cached, and returns the same object until the secret changes. */
  read(path: string): Awaitable<Secret> {
    const entry = this.#entries.get(path);
    if (entry?.verdict && 'values' in entry.verdict) return entry.verdict.values;
    return this.#lookUp(path, entry).then((verdict) => this.#valuesOf(path, verdict));
  }

  /**
   * Reads one caller's secret. There are too many of these to poll, so a secret is read again when it is used after the
   * refresh interval. `isSuspect` forces a new read, for example after a 401.
   */
  async readPersonal(path: string, { isSuspect = false } = {}): Promise<Secret> {
    if (!isWellFormed(path)) return this.#valuesOf(path, MALFORMED);
    const entry = this.#personal.get(path) ?? { path, checkedAt: 0 };
    this.#personal.set(path, entry);
    const { verdict, checkedAt, suspectedAt = -Infinity } = entry;
    if (!verdict) return this.#valuesOf(path, await this.#reader.load(entry));

    const now = performance.now();
    const keptMs = 'values' in verdict ? this.#refreshMs : MISS_REMEMBERED_MS;
    const rereads = isSuspect && (entry.loading !== undefined || now - suspectedAt >= ROUND_GAP_MS);
    if (rereads) entry.suspectedAt = now;
    if (rereads || now - checkedAt >= keptMs) await within(REFRESH_WAIT_MS, this.#reader.load(entry));
    return this.#valuesOf(path, entry.verdict ?? verdict);
  }

  /** Reads every known path again, as after a 401. Never rejects, and gives up waiting for a slow Vault. */
  async refresh(): Promise<void> {
    if (this.#entries.size > 0) await within(REFRESH_WAIT_MS, this.#queueRound());
  }

  close(): Promise<void> {
    clearInterval(this.#poll);
    return this.#reader.close();
  }

  #valuesOf(path: string, verdict: Verdict): Secret {
    if ('values' in verdict) return verdict.values;
    throw new ToolError('UNAVAILABLE', `Can't read the secret ${path}. ${this.host.redactor.text(verdict.problem)}`);
  }

  async #lookUp(path: string, known: Entry | undefined): Promise<Verdict> {
    if (known?.verdict && performance.now() - known.checkedAt < MISS_REMEMBERED_MS) return known.verdict;
    if (known) return this.#reader.load(known);
    if (!isWellFormed(path)) return MALFORMED;
    if (this.#entries.size >= MAX_PATHS) return { problem: `At most ${MAX_PATHS} secrets can be in use.` };

    const entry: Entry = { path, checkedAt: 0, onChange: () => this.host.onChange?.() };
    this.#entries.set(path, entry);
    if (!this.#reader.isClosed) this.#poll ??= setInterval(() => this.#queueRound(), this.#refreshMs).unref();
    return this.#reader.load(entry);
  }

  /** A round in progress may have read a secret before it changed, so callers wait for the next round and share it. */
  #queueRound(): Promise<void> {
    this.#nextRound ??= this.#rested.then(async () => {
      this.#nextRound = undefined;
      const loads = [...this.#entries.values()].map(async (entry) => {
        await entry.loading;
        await this.#reader.load(entry);
      });
      this.#rested = Promise.all([...loads, sleep(ROUND_GAP_MS, undefined, { ref: false })]);
      await Promise.all(loads);
    });
    return this.#nextRound;
  }
}
