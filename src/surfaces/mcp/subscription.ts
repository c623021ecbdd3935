import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/access/principal.js';
import { mayUse } from '../../core/access/rule.js';
import { findResource } from '../../core/catalogue/addresses.js';
import { type Item, type ListName, usableBy } from '../../core/catalogue/catalogue.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { MAX_URI_LENGTH } from '../../core/catalogue/uri-template.js';
import type { View } from '../../core/catalogue/view.js';
import type { Definition, ResourceDefinition } from '../../core/definitions.js';
import { invalidParams } from './jsonrpc.js';

const MAX_WATCHED = 1000;

interface Seen {
  readonly original: Definition;
  readonly override?: unknown;
}

function isSame(a: Seen, b: Seen | undefined): boolean {
  return a.original === b?.original && isDeepStrictEqual(a.override, b.override);
}

interface Watch {
  readonly definition?: ResourceDefinition;
  readonly stop?: () => void;
}

/** One client's subscriptions to list changes and resource updates, in either era. */
export class Subscription {
  readonly #watches = new Map<string, Watch>();
  readonly #seen = new Map<ListName, readonly Seen[]>();
  readonly #stopListening: () => void;

  constructor(
    private readonly inventory: Inventory,
    private readonly client: { principal: Principal; view: View },
    lists: readonly ListName[],
    private readonly notify: (method: string, params?: object) => void,
  ) {
    for (const list of lists) this.#seen.set(list, this.#visibleIn(list));
    this.#stopListening = inventory.onChange((list) => {
      if (this.#seesChangeIn(list)) notify(`notifications/${list}/list_changed`);
      if (list === 'resources') for (const uri of this.#watches.keys()) this.#follow(uri);
    });
  }

  /** The address need not exist yet: a reload may bring it. */
  watch(uri: string): void {
    if (this.#watches.has(uri)) return;
    if (this.#watches.size >= MAX_WATCHED || uri.length > MAX_URI_LENGTH) {
      throw invalidParams(`A client can watch ${MAX_WATCHED} addresses of up to ${MAX_URI_LENGTH} characters.`);
    }
    this.#watches.set(uri, {});
    this.#follow(uri);
  }

  unwatch(uri: string): void {
    this.#guarded(() => this.#watches.get(uri)?.stop?.());
    this.#watches.delete(uri);
  }

  close(): void {
    this.#stopListening();
    for (const uri of this.#watches.keys()) this.unwatch(uri);
  }

  /** With roles, a client is notified only of changes to items that it may use. */
  #seesChangeIn(list: ListName): boolean {
    const before = this.#seen.get(list);
    if (!before) return false;
    const now = this.#visibleIn(list);
    this.#seen.set(list, now);
    return (
      !this.inventory.catalogue.policy ||
      now.length !== before.length ||
      now.some((item, at) => !isSame(item, before[at]))
    );
  }

  #visibleIn(list: ListName): readonly Seen[] {
    const { principal, view } = this.client;
    const catalogue = view.catalogue;
    return catalogue.deriveFor(principal, `seen ${list}`, () => usableBy<Item & Seen>(principal, catalogue[list]));
  }

  /** Watches whichever definition now serves `uri`. */
  #follow(uri: string): void {
    const { principal, view } = this.client;
    const found = findResource(view.catalogue, uri);
    const allowed = found && mayUse(principal, found.resource) ? found : undefined;
    const definition = allowed?.resource.original;
    const previous = this.#watches.get(uri);
    if (definition === previous?.definition) return;

    const changed = (): void => {
      if (this.#watches.get(uri)?.definition === definition) this.notify('notifications/resources/updated', { uri });
    };
    this.#guarded(() => previous?.stop?.());
    const stop = allowed && this.#guarded(() => definition?.watch?.({ ...allowed.address, principal }, changed));
    this.#watches.set(uri, { definition, stop });
    if (previous?.definition && definition) changed();
  }

  #guarded<T>(usersCode: () => T): T | undefined {
    try {
      return usersCode();
    } catch (cause) {
      this.inventory.log.error("A resource's `watch` failed.", cause);
      return undefined;
    }
  }
}
