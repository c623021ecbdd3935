/**
 * The anchor lengths. The longer anchor gives few false matches, and the shorter is for secrets with a lot of
 * punctuation.
 */
const WIDTHS = [8, 4];
const FILTER_BITS = 18;
/** Bytes are read this many at a time. */
const WORD = 4;
/** The longer the runs that a search of bytes looks for, the further it can skip. */
const LONGEST_RUN = 24;

/**
 * Finds which of many texts may be in another, in a time that doesn't depend on how many there are.
 * Each is filed under a run of its letters and digits, which no escaping changes.
 */
export class AnchorIndex<Item> {
  /** The items that have no anchor, which must be searched for in another way. */
  readonly unanchored = new Set<Item>();
  readonly #byAnchor = new Map<string, Set<Item>>();
  /** For each width in use, the hashes that some anchor has. */
  readonly #filters = new Map<number, Uint8Array>();

  /** A bit for the hash of every four characters in a row, in the runs that end with an anchor. */
  #words: Int32Array | undefined;
  #shortestRun = LONGEST_RUN;

  add(text: string, item: Item): void {
    const run = runOf(text);
    const anchor = anchorOf(run);
    if (!anchor) return void this.unanchored.add(item);
    this.#byAnchor.set(anchor, (this.#byAnchor.get(anchor) ?? new Set<Item>()).add(item));
    const filter = this.#filters.get(anchor.length) ?? new Uint8Array(1 << FILTER_BITS);
    this.#filters.set(anchor.length, filter);
    let hash = 0;
    for (let at = 0; at < anchor.length; at++) hash = roll(hash, anchor.charCodeAt(at), anchor.length);
    filter[slotOf(hash)] = 1;
    this.#words ??= new Int32Array((1 << FILTER_BITS) / 32);
    this.#shortestRun = Math.min(this.#shortestRun, run.length);
    for (let at = 0, bytes = Buffer.from(run); at + WORD <= bytes.length; at++) {
      const slot = slotOf(bytes.readInt32LE(at));
      this.#words[slot >> 5] = (this.#words[slot >> 5] as number) | (1 << slot);
    }
  }

  delete(text: string, item: Item): void {
    const anchor = anchorOf(runOf(text));
    const items = this.#byAnchor.get(anchor) ?? this.unanchored;
    if (items.delete(item) && items.size === 0) this.#byAnchor.delete(anchor);
  }

  /** Samples four bytes at intervals that are just short enough to hit every indexed run. */
  mayBeIn(bytes: Buffer): boolean {
    const words = this.#words;
    if (this.unanchored.size > 0 || !words) return this.unanchored.size > 0;
    const stride = (this.#shortestRun - WORD + 1) | 0;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = 0, last = bytes.length - WORD; at <= last; at += stride) {
      const slot = slotOf(view.getInt32(at, true));
      if (((words[slot >> 5] as number) & (1 << slot)) === 0) continue;
      const around = bytes.toString('latin1', Math.max(0, at - LONGEST_RUN), at + LONGEST_RUN);
      if (this.candidatesIn(around).length > 0) return true;
    }
    return false;
  }

  candidatesIn(text: string): Item[] {
    const found = new Set<Set<Item>>();
    for (const [width, filter] of this.#filters) {
      for (let at = 0, hash = 0; at < text.length; at++) {
        hash = roll(hash, text.charCodeAt(at), width);
        const items = filter[slotOf(hash)] && this.#byAnchor.get(text.slice(at + 1 - width, at + 1));
        if (items) found.add(items);
      }
    }
    return [...found].flatMap((items) => [...items]);
  }
}

/** Picks the last run of letters and digits, because the tokens of one service share a prefix. */
function runOf(text: string): string {
  const runs = text.match(/[A-Za-z0-9]+/g) ?? [];
  const run = WIDTHS.map((width) => runs.findLast(({ length }) => length >= width)).find(Boolean);
  return run?.slice(-LONGEST_RUN) ?? '';
}

function anchorOf(run: string): string {
  return run.slice(-(WIDTHS.find((width) => run.length >= width) ?? 0));
}

/** A character has been shifted out of the 32 bits once `width` more have come. */
function roll(hash: number, code: number, width: number): number {
  return (hash << (32 / width)) ^ code;
}

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS);
}
