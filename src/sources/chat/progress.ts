import type { ToolContext } from '../../core/context.js';

/**
 * Matches up to the last character that can't be part of a key. Any non-ASCII character counts, because some languages
 * are written without spaces.
 */
const UP_TO_LAST_BREAK = /^.*[^!-~\ud800-\udbff]/s;
const ALIVE_EVERY_MS = 1000;

/** Reports text in whole words: a key that came in pieces would slip past the redactor. */
export class TextProgress {
  #step = 0;
  #held = '';
  #aliveAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly report: ToolContext['progress'],
    private readonly redact: (text: string) => string,
  ) {}

  /** Extends the call's deadline while there is work but no text. */
  readonly alive = (): void => {
    if (performance.now() - this.#aliveAt < ALIVE_EVERY_MS) return;
    this.#aliveAt = performance.now();
    this.report(++this.#step);
  };

  write(text: string): void {
    const words = UP_TO_LAST_BREAK.exec(text)?.[0] ?? '';
    this.#held += words;
    if (words) this.flush();
    else this.alive();
    this.#held += text.slice(words.length);
  }

  flush(): void {
    if (this.#held) this.report(++this.#step, undefined, this.redact(this.#held));
    this.#held = '';
  }

  /** After an answer that broke off, perhaps in the middle of a key. */
  discard(): void {
    this.#held = '';
    this.alive();
  }
}
