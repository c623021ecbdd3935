import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { LogLine } from './console-api.js';

const MAX_LINES = 500;
const MAX_ENTRY_LENGTH = 32 * 1024;
const MAX_LENGTH = 128 * 1024;
/** Output within this time forms one entry, so that a secret that spans writes or lines is still redacted. */
const BURST_MS = 1000;
const LAST_OUTPUT_LINES = 20;

/** One source's latest messages and output. Messages also go on to the gateway's log. */
export class SourceLog implements Logger {
  #problem: string | undefined;
  readonly #entries: LogLine[] = [];
  #length = 0;
  #burst: LogLine | undefined;

  constructor(
    private readonly log: Logger,
    private readonly redactor: Redactor,
  ) {}

  /** Logs when the source goes down, fails for a new reason, or recovers. */
  follow(source: string, problem: string | undefined): void {
    if (problem === this.#problem) return;
    this.#problem = problem;
    if (problem) this.warn(`The source "${source}" is unavailable: ${problem}`);
    else this.info(`The source "${source}" is available again.`);
  }

  info(message: string): void {
    this.log.info(message);
    this.#append(this.#begin('info'), message);
  }

  warn(message: string): void {
    this.log.warn(message);
    this.#append(this.#begin('warn'), message);
  }

  error(message: string, cause?: unknown): void {
    this.log.error(message, cause);
    this.#append(this.#begin('error'), cause === undefined ? message : `${message} ${messageOf(cause)}`);
  }

  stderr(text: string): void {
    const burst = this.#burst;
    const goesOn = burst && (Date.now() - burst.at < BURST_MS || !burst.message.endsWith('\n'));
    this.#burst = goesOn ? burst : this.#begin('stderr');
    this.#append(this.#burst, text);
  }

  get lines(): LogLine[] {
    const lines = this.#entries.flatMap((entry) =>
      this.#linesOf(entry)
        .slice(-MAX_LINES)
        .map((message) => ({ ...entry, message })),
    );
    return lines.slice(-MAX_LINES);
  }

  /** The end of what it last wrote to stderr. */
  get lastOutput(): string | undefined {
    return this.#burst && this.#linesOf(this.#burst).slice(-LAST_OUTPUT_LINES).join('\n');
  }

  #linesOf({ level, message }: LogLine): string[] {
    const text = this.redactor.forLog(stripVTControlCharacters(message));
    return level === 'stderr' ? text.split(/\r?\n/).filter(Boolean) : [text];
  }

  #begin(level: LogLine['level']): LogLine {
    const entry = { at: Date.now(), level, message: '' };
    this.#entries.push(entry);
    return entry;
  }

  #append(entry: LogLine, text: string): void {
    this.#length -= entry.message.length;
    entry.message += text;
    // Truncating could split a secret, so redaction comes first.
    if (entry.message.length > MAX_ENTRY_LENGTH)
      entry.message = structuredClone(this.redactor.forLog(entry.message).slice(-MAX_ENTRY_LENGTH / 2));
    this.#length += entry.message.length;
    while (this.#length > MAX_LENGTH || this.#entries.length > MAX_LINES) {
      const oldest = this.#entries.shift() as LogLine;
      this.#length -= oldest.message.length;
      if (oldest === this.#burst) this.#burst = undefined;
    }
  }
}
