import { Duplex } from 'node:stream';
import { LRUCache } from 'lru-cache';
import type { Seal } from './seal.js';

export const Kind = { open: 0, data: 1, more: 2, end: 3, close: 4, alive: 5 } as const;

/** Redis disconnects a subscriber that falls far behind, so a tunnel has at most this many bytes in flight. */
const FRAME_BYTES = 64 * 1024;
const HEARTBEAT_MS = 2000;
const SILENCE_MS = 10_000;

/** Resolves to false if the other replica is gone. */
type Send = (kind: number, payload?: Buffer) => Promise<boolean>;

/** One end of a connection between two replicas. A data frame is sent only after the previous frame is acknowledged. */
export class Tunnel extends Duplex {
  #sendMore: (() => void) | undefined;
  #owesMore = false;
  readonly #heartbeat = setInterval(() => this.#tell(Kind.alive), HEARTBEAT_MS).unref();
  readonly #silence = setTimeout(() => this.destroy(), SILENCE_MS).unref();

  constructor(private readonly send: Send) {
    super();
  }

  receive(kind: number, payload: Buffer): void {
    this.#silence.refresh();
    if (kind === Kind.data) {
      this.#owesMore = true;
      if (this.push(payload)) this._read();
    } else if (kind === Kind.more) this.#sendMore?.();
    else if (kind === Kind.end) this.push(null);
    else if (kind === Kind.close) this.#hangUp();
  }

  override _read(): void {
    if (this.#owesMore) this.#tell(Kind.more);
    this.#owesMore = false;
  }

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    let rest = Buffer.concat(writes.map(({ chunk }) => chunk));
    this.#sendMore = () => {
      if (rest.length === 0) return done();
      this.#tell(Kind.data, rest.subarray(0, FRAME_BYTES));
      rest = rest.subarray(FRAME_BYTES);
    };
    this.#sendMore();
  }

  override _final(done: () => void): void {
    this.#tell(Kind.end);
    done();
  }

  override _destroy(failure: Error | null, done: (failure: Error | null) => void): void {
    clearInterval(this.#heartbeat);
    clearTimeout(this.#silence);
    this.#tell(Kind.close);
    done(failure);
  }

  /** Closes the tunnel after the buffered data has been read, as a socket does. */
  #hangUp(): void {
    if (this.readableLength === 0) this.destroy();
    else this.once('end', () => this.destroy()).push(null);
  }

  /** A lost frame would leave a gap in the stream, so a failed send closes the tunnel. */
  #tell(kind: number, payload?: Buffer): void {
    this.send(kind, payload).then(
      (isThere) => isThere || this.#hangUp(),
      () => this.destroy(),
    );
  }
}

/** The length of a replica's name and of a tunnel's id. */
export const NAME_LENGTH = 16;
const SERIAL_BYTES = 6;
const HEAD_BYTES = 1 + NAME_LENGTH + SERIAL_BYTES;
const MAX_SENDERS = 10_000;

export interface Frame {
  readonly kind: number;
  readonly tunnel: string;
  readonly payload: Buffer;
}

/** Encodes frames for Redis. Each frame is encrypted for one channel, and has a serial number to prevent replay. */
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
