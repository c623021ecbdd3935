/** Reads big-endian numbers in sequence from a range of a class file, with bounds checks. */
export class Cursor {
  constructor(
    readonly bytes: Buffer,
    private position: number = 0,
    private readonly end: number = bytes.length,
  ) {}

  /** Advances by `length` bytes and returns the previous position. */
  skip(length: number): number {
    const start = this.position;
    if (length > this.end - start) {
      const part = this.end === this.bytes.length ? 'The class file' : 'An attribute';
      throw new Error(`${part} is cut short at byte ${this.end}.`);
    }
    this.position += length;
    return start;
  }

  u1(): number {
    return this.bytes[this.skip(1)] as number;
  }

  u2(): number {
    return u2At(this.bytes, this.skip(2));
  }

  u4(): number {
    const offset = this.skip(4);
    return u2At(this.bytes, offset) * 0x10000 + u2At(this.bytes, offset + 2);
  }

  /** Returns a cursor that is limited to the next `length` bytes. */
  part(length: number): Cursor {
    return new Cursor(this.bytes, this.skip(length), this.position);
  }

  /** Reads a length-prefixed list. The array grows item by item, so a corrupt count can't cause a large allocation. */
  list<Item>(readItem: () => Item, count: number = this.u2()): Item[] {
    const items: Item[] = [];
    while (items.length < count) items.push(readItem());
    return items;
  }
}

/** Reads without a bounds check, because the checks in `readUInt16BE` slow a scan measurably. */
export function u2At(bytes: Buffer, offset: number): number {
  return ((bytes[offset] as number) << 8) | (bytes[offset + 1] as number);
}
