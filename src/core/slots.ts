/**
 * A collection for things that come and go with each request. A long-lived `Set` or `Map` under such churn
 * leaves a chain of old tables that keeps finished requests alive until the next full collection.
 */
export class Slots<T> {
  readonly #items: (T | undefined)[] = [];
  readonly #free: number[] = [];

  /** Gives the slot to release, once, when the item is done. */
  add(item: T): number {
    const slot = this.#free.pop() ?? this.#items.length;
    this.#items[slot] = item;
    return slot;
  }

  release(slot: number): void {
    this.#items[slot] = undefined;
    this.#free.push(slot);
  }

  some(matches: (item: T) => boolean): boolean {
    return this.#items.some((item) => item !== undefined && matches(item));
  }

  values(): T[] {
    return this.#items.filter((item) => item !== undefined);
  }
}
