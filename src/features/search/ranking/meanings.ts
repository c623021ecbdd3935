import { hash } from 'node:crypto';
import { failWith, within } from '../../../core/async.js';
import type { Catalogue } from '../../../core/catalogue/catalogue.js';
import { messageOf } from '../../../core/errors.js';
import { passageOf, toolsOf } from './fields.js';
import { VectorRepository } from './repository.js';
import type { SearchHost } from './searcher.js';
import { mapInSlices } from './slices.js';
import type { Embedder } from './vectors.js';
import { dot, toUnitLength } from './vectors.js';

const BATCH = 32;
const BATCH_TIMEOUT_MS = 60_000;
const QUERY_TIMEOUT_MS = 3000;
const PAUSE_MS = 30_000;

type Passage = readonly [digest: string, text: string];

/** Keeps a vector for each tool, and compares queries with them. A failure is logged, and never thrown. */
export class Meanings {
  readonly #repository: VectorRepository;
  readonly #vectors = new Map<string, Float32Array>();
  #catalogue: Catalogue | undefined;
  #working: Promise<void> | undefined;
  #isStale = false;
  #isClosed = false;
  #pausedUntil = 0;
  #lastFailure: string | undefined;

  constructor(
    private readonly embedder: Embedder,
    private readonly host: SearchHost,
  ) {
    this.#repository = new VectorRepository(host.store, embedder.id);
  }

  /** Resolves when the newest catalogue has been embedded, or when embedding has failed. */
  prepare(catalogue: Catalogue): Promise<void> {
    this.#catalogue = catalogue;
    this.#isStale = true;
    this.#working ??= this.#work().finally(() => {
      this.#working = undefined;
    });
    return this.#working;
  }

  /** Returns each tool's similarity to the query by position, or undefined if embeddings are not available now. */
  async compare(catalogue: Catalogue, query: string): Promise<Float32Array | undefined> {
    if (this.#isClosed || Date.now() < this.#pausedUntil) return undefined;
    const vectors = (await catalogue.derive(passagesOf)).map(([digest]) => this.#vectors.get(digest));
    if (!vectors.every((vector) => vector !== undefined)) {
      if (!this.#working) void this.prepare(this.#catalogue ?? catalogue);
      return undefined;
    }
    try {
      // A model that is still loading must not hold up the search.
      const late = failWith(`A query wasn't embedded in ${QUERY_TIMEOUT_MS / 1000} s.`);
      const [asked] = await within(QUERY_TIMEOUT_MS, this.#embed([query], QUERY_TIMEOUT_MS), late);
      if (!asked || vectors.some(({ length }) => length !== asked.length)) {
        await this.#repository.clear();
        this.#vectors.clear();
        throw new Error('The size of the vectors has changed, so the tools will be embedded anew.');
      }
      this.#lastFailure = undefined;
      return Float32Array.from(vectors, (vector) => dot(vector, asked));
    } catch (failure) {
      this.#pause(failure);
      return undefined;
    }
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.embedder.close();
  }

  async #work(): Promise<void> {
    try {
      while (this.#isStale && this.#catalogue && !this.#isClosed) {
        this.#isStale = false;
        await this.#catchUp(new Map(await this.#catalogue.derive(passagesOf)));
      }
    } catch (failure) {
      this.#pause(failure);
    }
  }

  async #catchUp(wanted: ReadonlyMap<string, string>): Promise<void> {
    for (const digest of this.#vectors.keys()) if (!wanted.has(digest)) this.#vectors.delete(digest);
    const missing = [...wanted].filter(([digest]) => !this.#vectors.has(digest));
    for (let start = 0; start < missing.length && !this.#isClosed; start += BATCH) {
      await this.#obtain(missing.slice(start, start + BATCH));
    }
    if (missing.length > 0 && !this.#isClosed) await this.#repository.prune();
  }

  async #obtain(passages: Passage[]): Promise<void> {
    const stored = await this.#repository.read(passages.map(([digest]) => digest));
    for (const [digest, vector] of stored) this.#vectors.set(digest, vector);
    const unknown = passages.filter(([digest]) => !stored.has(digest));
    if (unknown.length === 0 || this.#isClosed) return;
    const vectors = await this.#embed(
      unknown.map(([, text]) => text),
      BATCH_TIMEOUT_MS,
    );
    if (this.#isClosed) return;
    const fresh = new Map(unknown.map(([digest], index) => [digest, vectors[index] as Float32Array]));
    await this.#repository.write(fresh);
    for (const [digest, vector] of fresh) this.#vectors.set(digest, vector);
  }

  async #embed(texts: string[], timeoutMs: number): Promise<Float32Array[]> {
    const redacted = texts.map((text) => this.host.redactor.text(text));
    return (await this.embedder.embed(redacted, timeoutMs)).map(toUnitLength);
  }

  #pause(failure: unknown): void {
    this.#pausedUntil = Date.now() + PAUSE_MS;
    const message = messageOf(failure);
    if (this.#isClosed || message === this.#lastFailure) return;
    this.#lastFailure = message;
    this.host.log.warn(`Search goes by words alone for now. ${message}`);
  }
}

function passagesOf(catalogue: Catalogue): Promise<Passage[]> {
  return mapInSlices(toolsOf(catalogue), (tool): Passage => {
    const text = passageOf(tool);
    return [hash('sha256', text, 'base64url'), text];
  });
}
