import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { credentialsIn } from '../../core/redaction/credentials.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { KeyValueStore, Verdict } from './kv.js';
import type { VaultSettings } from './settings.js';

/** The cached state of one secret's path. */
export interface Entry {
  readonly path: string;
  readonly onChange?: () => void;
  /** Keeps its identity until the secret changes, so that users can compare it by reference. */
  verdict?: Verdict;
  checkedAt: number;
  loading?: Promise<Verdict>;
}

/** Brings entries up to date, connecting to Vault on first use. */
export class VaultReader {
  #store: Promise<KeyValueStore> | undefined;
  #isDown = false;
  isClosed = false;

  constructor(
    private readonly settings: VaultSettings,
    private readonly host: { readonly redactor: Redactor; readonly log: Logger },
  ) {}

  /** Never rejects. Concurrent loads of an entry share one request. */
  load(entry: Entry): Promise<Verdict> {
    entry.loading ??= this.#ask(entry).then((verdict) => {
      const before = entry.verdict;
      entry.loading = undefined;
      entry.checkedAt = performance.now();
      if (before && isDeepStrictEqual(before, verdict)) return before;
      if ('values' in verdict) this.#hide(Object.freeze(verdict.values));
      entry.verdict = verdict;
      if (before && !this.isClosed) entry.onChange?.();
      return verdict;
    });
    return entry.loading;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.#store?.then((store) => store.close()).catch(() => {});
  }

  /** Returns the last known values if Vault is unavailable. */
  async #ask({ path, verdict: last }: Entry): Promise<Verdict> {
    try {
      const verdict = await (await this.#connect()).read(segmentsOf(path).join('/'));
      if (this.#isDown) this.host.log.info('Vault answers again.');
      this.#isDown = false;
      return verdict;
    } catch (failure) {
      if (!last || 'problem' in last) return { problem: messageOf(failure) };
      if (!this.#isDown && !this.isClosed) this.host.log.warn(`${messageOf(failure)} The last values still serve.`);
      this.#isDown = true;
      return last;
    }
  }

  async #connect(): Promise<KeyValueStore> {
    if (this.isClosed) throw new Error('The connection to Vault is closed.');
    this.#store ??= import('./kv.js')
      .then(({ connect }) => connect(this.settings, this.host.redactor))
      .catch((failure) => {
        this.#store = undefined;
        throw failure;
      });
    return this.#store;
  }

  #hide(values: object): void {
    for (const [key, value] of Object.entries(values)) {
      if (typeof value === 'object' && value !== null) this.#hide(value);
      else this.host.redactor.add(...credentialsIn(key, String(value)));
    }
  }
}

export function isWellFormed(path: string): boolean {
  return !segmentsOf(path).some((segment) => /^\.{0,2}$/.test(segment));
}

function segmentsOf(path: string): string[] {
  return path.replace(/^\/|\/$/g, '').split('/');
}
