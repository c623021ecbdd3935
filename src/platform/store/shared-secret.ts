import { randomBytes } from 'node:crypto';
import type { Store } from './store.js';

/** A random key that all processes of one gateway share. The first to ask makes it. */
export function sharedSecret(store: Store, name: 'links' | 'replicas'): Promise<string> {
  return store.transact(async (database) => {
    const kept = await database.selectFrom('signing_keys').select('key').where('name', '=', name).executeTakeFirst();
    const key = kept?.key ?? randomBytes(32).toString('base64');
    if (!kept) await database.insertInto('signing_keys').values({ name, key }).execute();
    return key;
  });
}
