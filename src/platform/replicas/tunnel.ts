import { Duplex } from 'node:stream';

export const Kind = { open: 0, data: 1, more: 2, end: 3, close: 4, alive: 5 } as const;

/** Redis drops a subscriber that falls far behind, so a tunnel has only this much on its way. */
const FRAME_BYTES = 64 * 1024;
const BEAT_MS = 2000;
const SILENCE_MS = 10_000;

/** Resolves to whether the other replica is there. */
type Send = (kind: number, payload?: Buffer) => Promise<boolean>;

/** One end of a connection between two replicas. Each frame of data waits until the one before is taken. */
export class Tunnel extends Duplex {
  #sendMore: (() => void) | undefined;
  #owesMore = false;
  readonly #beat = setInterval(() => this.#tell(Kind.alive), BEAT_MS).unref();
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
    clearInterval(this.#beat);
    clearTimeout(this.#silence);
    this.#tell(Kind.close);
    done(failure);
  }

  /** What has arrived is still read, as on a socket. */
  #hangUp(): void {
    if (this.readableLength === 0) this.destroy();
    else this.once('end', () => this.destroy()).push(null);
  }

  /** A frame that is lost leaves a gap, so nothing may follow it. */
  #tell(kind: number, payload?: Buffer): void {
    this.send(kind, payload).then(
      (isThere) => isThere || this.#hangUp(),
      () => this.destroy(),
    );
  }
}
