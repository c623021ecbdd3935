const WINDOW_MS = 50;
const BYTES_PER_WINDOW = 1024 * 1024;
/** The minimum cost of a line, which limits a window to 1,000 short lines. */
const LEAST_BYTES = Math.floor(BYTES_PER_WINDOW / 1000);

export interface Pausable {
  pause(): unknown;
  resume(): unknown;
}

/** Pauses a stream that sends too much unrequested output, so that a flood slows only the server that makes it. */
export class Throttle {
  #windowEnd = 0;
  #spent = 0;
  #isPaused = false;

  constructor(private readonly stream: Pausable) {}

  /** Counts one line, event or chunk. */
  spend(bytes = 0): void {
    if (this.#isPaused) return;
    const now = performance.now();
    if (now >= this.#windowEnd) {
      this.#windowEnd = now + WINDOW_MS;
      this.#spent = 0;
    }
    this.#spent += Math.max(bytes, LEAST_BYTES);
    if (this.#spent <= BYTES_PER_WINDOW) return;
    this.#isPaused = true;
    this.stream.pause();
    setTimeout(() => {
      this.#isPaused = false;
      this.#windowEnd = 0;
      this.stream.resume();
    }, WINDOW_MS).unref();
  }
}
