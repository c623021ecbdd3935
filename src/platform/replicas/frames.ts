import { LRUCache } from 'lru-cache';
import type { Seal } from './seal.js';

/** Of a replica's name and of a tunnel's. */
export const NAME_LENGTH = 16;
const SERIAL_BYTES = 6;
const HEAD_BYTES = 1 + NAME_LENGTH + SERIAL_BYTES;
const MAX_SENDERS = 10_000;

export interface Frame {
  readonly kind: number;
  readonly tunnel: string;
  readonly payload: Buffer;
}

/** Frames as they pass through Redis: sealed for one channel, and numbered, so that a copy of one is not taken. */
export class Frames {
  #sent = 0;
  readonly #lastFrom = new LRUCache<string, number>({ max: MAX_SENDERS });

  constructor(
    private readonly name: string,
    private readonly seal: Seal,
  ) {}

  write(channel: string, { kind, tunnel, payload }: Frame): Buffer {
    const head = Buffer.alloc(HEAD_BYTES, kind);
    head.write(tunnel, 1);
    head.writeUIntBE(++this.#sent, 1 + NAME_LENGTH, SERIAL_BYTES);
    return Buffer.concat([Buffer.from(this.name), this.seal.put(channel + this.name, Buffer.concat([head, payload]))]);
  }

  read(channel: string, message: Buffer): (Frame & { sender: string }) | undefined {
    const sender = message.toString('latin1', 0, NAME_LENGTH);
    const content = this.seal.open(channel + sender, message.subarray(NAME_LENGTH));
    if (!content) return undefined;
    const serial = content.readUIntBE(1 + NAME_LENGTH, SERIAL_BYTES);
    if (serial <= (this.#lastFrom.get(sender) ?? 0)) return undefined;
    this.#lastFrom.set(sender, serial);
    const tunnel = content.toString('latin1', 1, 1 + NAME_LENGTH);
    return { sender, kind: content.readUInt8(0), tunnel, payload: content.subarray(HEAD_BYTES) };
  }
}
