import type { Inventory } from '../core/catalogue/inventory.js';
import type { Store } from '../platform/store/store.js';
import { ConnectorHub } from './connectors.js';
import { settingsSchema } from './settings.js';
import { Storage } from './storage.js';

let byDefault: Storage | undefined;

/** The store of the gateway that runs on an inventory. Without one, the default store in the working directory. */
export function storeOf(inventory: Inventory): Store {
  const { runtime } = ConnectorHub.of(inventory);
  if (runtime) return runtime.storage.store;
  const settings = settingsSchema.parse({});
  byDefault ??= new Storage(settings.store, process.cwd(), () => settings);
  return byDefault.store;
}
