import { randomBytes } from 'node:crypto';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { Database, Store } from '../../platform/store/store.js';
import { expireDue, makeRoom } from './expiry.js';
import type { ResultSettings } from './plugin.js';

/** Part of the stored format: a chunk's position times this is its offset. */
const CHUNK_BYTES = 1024 * 1024;
/** A write that is unfinished after this long is assumed to belong to a process that died. */
const ABANDONED_MS = 10 * 60_000;

export interface StoredResult {
  readonly id: string;
  readonly mediaType: string;
  readonly bytes: number;
}

export class ResultRepository {
  constructor(
    private readonly store: Store,
    private readonly settings: ResultSettings,
  ) {}

  /**
   * Writes one chunk at a time, so that other calls are not blocked. The result is visible only once it is complete.
   */
  async save(owner: string, mediaType: string, content: Buffer): Promise<StoredResult> {
    const { keep, maxBytes } = this.settings;
    const bytes = content.length;
    if (bytes > maxBytes) throw new ToolError('TOO_LARGE', `It is over \`results.maxBytes\` (${maxBytes}).`);
    const id = randomBytes(16).toString('hex');
    await this.#inSteps(async (database) => {
      if (!(await expireDue(database)) || !(await makeRoom(database, maxBytes - bytes))) return false;
      const now = Date.now();
      const row = { id, owner, media_type: mediaType, bytes, created_at: now };
      // An empty result has no last chunk to mark it as ready.
      const [state, lifetime] = bytes === 0 ? (['ready', keep] as const) : (['writing', ABANDONED_MS] as const);
      await database
        .insertInto('results')
        .values({ ...row, state, expires_at: now + lifetime })
        .execute();
      return true;
    });
    try {
      for (let position = 0; position * CHUNK_BYTES < bytes; position++) {
        const data = content.subarray(position * CHUNK_BYTES, (position + 1) * CHUNK_BYTES);
        await this.store.transact(async (database) => {
          await database.insertInto('result_chunks').values({ result_id: id, position, data }).execute();
          if ((position + 1) * CHUNK_BYTES < bytes) return;
          await database
            .updateTable('results')
            .set({ state: 'ready', expires_at: Date.now() + keep })
            .where('id', '=', id)
            .execute();
        });
        await letOthersRun();
      }
    } catch (failure) {
      // If this cleanup fails too, a later sweep deletes the row.
      await this.store
        .transact((database) => database.deleteFrom('results').where('id', '=', id).execute())
        .catch(() => {});
      throw failure;
    }
    return { id, mediaType, bytes };
  }

  /** Another caller's result gets the same error as an unknown id. */
  async find(id: string, owner: string): Promise<StoredResult> {
    const row = await this.store.use((database) =>
      database.selectFrom('results').selectAll().where('id', '=', id).where('owner', '=', owner).executeTakeFirst(),
    );
    if (!row || row.state === 'writing')
      throw new ToolError('NOT_FOUND', `You have no stored result with the id ${quote(id)}.`);
    if (row.state === 'expired' || row.expires_at <= Date.now()) throw expired();
    return { id, mediaType: row.media_type, bytes: row.bytes };
  }

  /** The bytes from `start` to before `end`, in pieces. */
  async *read({ id, bytes }: StoredResult, start = 0, end = bytes): AsyncGenerator<Uint8Array> {
    for (let position = Math.floor(start / CHUNK_BYTES); position * CHUNK_BYTES < Math.min(end, bytes); position++) {
      const chunk = await this.store.use((database) =>
        database
          .selectFrom('result_chunks')
          .select('data')
          .where('result_id', '=', id)
          .where('position', '=', position)
          .executeTakeFirst(),
      );
      if (!chunk) throw expired();
      const offset = position * CHUNK_BYTES;
      yield chunk.data.subarray(Math.max(0, start - offset), end - offset);
      await letOthersRun();
    }
  }

  sweep(): Promise<void> {
    return this.#inSteps(expireDue);
  }

  async #inSteps(step: (database: Database) => Promise<boolean>): Promise<void> {
    while (!(await this.store.transact(step))) await letOthersRun();
  }
}

function expired(): ToolError {
  return new ToolError('EXPIRED', 'This result has expired. Call the tool again for a new one.');
}
