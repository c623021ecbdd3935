import { dirname, join, resolve } from 'node:path';
import type { Inventory } from '../core/catalogue/inventory.js';
import { DEFAULT_RESULT_SETTINGS } from '../features/results/plugin.js';
import { type Keys, Links } from '../platform/links/links.js';
import { LocalCopies } from '../platform/links/local-copies.js';
import { IN_MEMORY, KEY_FILE } from '../platform/store/settings.js';
import { Store } from '../platform/store/store.js';
import type { Settings } from './settings.js';

/** The storage of the gateway that runs on each registry. */
export const storageOf = new WeakMap<Inventory, Storage>();

/** The store and its download links. Moving the store needs a restart. */
export class Storage {
  readonly store: Store;
  readonly links: Links;

  constructor(location: string, directory: string, current: () => Settings, keys?: Keys) {
    const path = location.startsWith('sqlite:') && location.slice('sqlite:'.length);
    const file = path && path !== IN_MEMORY && resolve(directory, path);
    const folder = file ? dirname(file) : resolve(directory, '.toolyard');
    this.store = Store.on(
      async () =>
        path
          ? (await import('../platform/store/sqlite.js')).openSqlite(file || path)
          : (await import('../platform/store/postgres.js')).openPostgres(location, join(folder, KEY_FILE)),
      () => {
        const { secretKey = [], redis } = current();
        return { secretKey: [secretKey].flat(), hasReplicas: !path && redis !== undefined };
      },
    );
    const copies = new LocalCopies(
      join(folder, 'toolyard-downloads'),
      () => current().results || DEFAULT_RESULT_SETTINGS,
    );
    this.links = new Links(this.store, copies, () => current().publicUrl, keys);
  }
}
