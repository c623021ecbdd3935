import type { Store } from '../../../platform/store/store.js';

const KEEP_MS = 30 * 86_400_000;

/** One model's vectors in the store, by the digest of their text. */
export class VectorRepository {
  constructor(
    private readonly store: Store,
    private readonly model: string,
  ) {}

  /** Reading a vector keeps it from being pruned. */
  async read(digests: string[]): Promise<Map<string, Float32Array>> {
    const rows = await this.store.transact((database) =>
      database
        .updateTable('tool_vectors')
        .set({ used_at: Date.now() })
        .where('model', '=', this.model)
        .where('digest', 'in', digests)
        .returning(['digest', 'vector'])
        .execute(),
    );
    return new Map(rows.map(({ digest, vector }) => [digest, new Float32Array(new Uint8Array(vector).buffer)]));
  }

  async write(vectors: ReadonlyMap<string, Float32Array>): Promise<void> {
    const rows = [...vectors].map(([digest, { buffer, byteOffset, byteLength }]) => ({
      model: this.model,
      digest,
      vector: Buffer.from(buffer, byteOffset, byteLength),
      used_at: Date.now(),
    }));
    await this.store.transact((database) =>
      database
        .insertInto('tool_vectors')
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  /** Prunes by age, because a tool that is missing now may belong to a source that is still starting. */
  async prune(): Promise<void> {
    await this.store.transact((database) =>
      database
        .deleteFrom('tool_vectors')
        .where('used_at', '<', Date.now() - KEEP_MS)
        .execute(),
    );
  }

  async clear(): Promise<void> {
    await this.store.transact((database) =>
      database.deleteFrom('tool_vectors').where('model', '=', this.model).execute(),
    );
  }
}
