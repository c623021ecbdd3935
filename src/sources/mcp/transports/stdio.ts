import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import { messageOf } from '../../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../../core/json.js';
import type { Logger } from '../../../core/logger.js';
import type { Redactor } from '../../../core/redaction/redactor.js';
import { MAX_REPLY_BYTES } from '../../../platform/http-client/reply-reader.js';
import type { Transport, TransportEvents } from '../transport.js';
import { keepTail, readMessages } from './child-output.js';
import { childEnvironment, HAS_PROCESS_GROUPS, ProcessGroup } from './child-process.js';
import { cpuMsOf } from './cpu-time.js';
import { requestIdOf } from './messages.js';

export interface StdioTarget {
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
}

interface Reporting {
  readonly name: string;
  readonly log: Logger;
  readonly redactor: Redactor;
  stderr?(text: string): void;
}

const BATCH_LENGTH = 64 * 1024;
const MAX_UNREAD_BYTES = 2 * MAX_REPLY_BYTES;
/** How long to wait for an exited server's last output, in case a grandchild keeps its pipes open. */
const DRAIN_MS = 100;
/** How long to wait for the exit code after a server closes a pipe. */
const EXIT_MS = 1000;
const LOGGED_STDERR_LENGTH = 4000;
const LOGGED_NOISE_LENGTH = 200;

export class StdioTransport implements Transport {
  #child: ChildProcessWithoutNullStreams | undefined;
  #group: ProcessGroup | undefined;
  #stderr = (): string => '';
  #closing: Promise<void> | undefined;
  #reportedNoise = false;
  /** The lines of this tick, which go out in one write. */
  #unsent = '';

  constructor(
    target: StdioTarget,
    private readonly events: TransportEvents,
    private readonly reporting: Reporting,
  ) {
    const cannotStart = (thrown: unknown): void => this.#lose(whyNotStarted(target, thrown));
    try {
      const child = spawn(target.command, target.args ?? [], {
        cwd: target.cwd,
        env: childEnvironment(target.env),
        detached: HAS_PROCESS_GROUPS,
        windowsHide: true,
      }) as ChildProcessWithoutNullStreams;
      child.on('error', cannotStart);
      if (child.pid !== undefined) this.#attach(child, child.pid);
    } catch (thrown) {
      process.nextTick(cannotStart, thrown);
    }
  }

  send(message: JsonObject): void {
    try {
      if (this.#closing) throw new Error('It has stopped.');
      if ((this.#child?.stdin.writableLength ?? 0) > MAX_UNREAD_BYTES) {
        throw new Error('It is not reading its input: 128 MiB are waiting.');
      }
      if (!this.#unsent) setImmediate(this.#flush);
      this.#unsent += `${stringifyJson(message)}\n`;
      if (this.#unsent.length >= BATCH_LENGTH) this.#flush();
    } catch (thrown) {
      const id = requestIdOf(message);
      if (id !== undefined) queueMicrotask(() => this.events.failed(id, { message: messageOf(thrown) }));
    }
  }

  async cpuMs(): Promise<number | undefined> {
    return this.#child?.pid && cpuMsOf(this.#child.pid);
  }

  abandon(): boolean {
    return false;
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop();
    return this.#closing;
  }

  readonly #flush = (): void => {
    if (this.#unsent && this.#child?.stdin.writable) this.#child.stdin.write(Buffer.from(this.#unsent));
    this.#unsent = '';
  };

  #attach(child: ChildProcessWithoutNullStreams, pid: number): void {
    this.#child = child;
    this.#group = new ProcessGroup(child, pid);
    this.#stderr = keepTail(child.stderr);
    const decoder = new StringDecoder();
    child.stderr.on('data', (chunk: Buffer) => this.reporting.stderr?.(decoder.write(chunk)));
    readMessages(child.stdout, {
      message: (message) => this.#closing ?? this.events.message(message),
      failed: (id, failure) => this.#closing ?? this.events.failed(id, failure),
      closed: (reason) => this.#lose(reason),
      noise: (line) => this.#reportNoise(line),
    });

    const loseAfter = (ms: number, reason: string): unknown => setTimeout(() => this.#lose(reason), ms).unref();
    child.on('close', (code, signal) => this.#lose(describeExit(code, signal)));
    child.on('exit', (code, signal) => loseAfter(DRAIN_MS, describeExit(code, signal)));
    child.stdin.on('error', () => loseAfter(EXIT_MS, 'It closed its input.'));
    for (const event of ['end', 'error']) child.stdout.on(event, () => loseAfter(EXIT_MS, 'It closed its output.'));
    child.stderr.on('error', () => {});
  }

  #lose(reason: string): void {
    if (this.#closing) return;
    void this.close();
    const { name, log } = this.reporting;
    const tail = this.#printable(this.#stderr()).slice(-LOGGED_STDERR_LENGTH);
    if (tail) log.warn(`The MCP server "${name}" stopped. ${reason} The end of its stderr:\n${tail}`);
    // Callers see this reason, so it must not include the server's stderr.
    this.events.closed(tail ? `${reason} The gateway's log has its stderr.` : reason);
  }

  async #stop(): Promise<void> {
    this.#flush();
    await this.#group?.stop();
    for (const pipe of this.#child?.stdio ?? []) pipe?.destroy();
  }

  #reportNoise(line: string): void {
    if (this.#reportedNoise || !line.trim()) return;
    this.#reportedNoise = true;
    const { name, log } = this.reporting;
    const excerpt = this.#printable(line).slice(0, LOGGED_NOISE_LENGTH);
    log.warn(
      `The MCP server "${name}" prints lines that are not MCP on stdout. They are skipped. The first: ${excerpt}`,
    );
  }

  /** Call this before cutting a text short, which could split a secret. */
  #printable(text: string): string {
    return this.reporting.redactor.forLog(stripVTControlCharacters(text)).trim();
  }
}

function describeExit(code: number | null, signal: string | null): string {
  return signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
}

function whyNotStarted({ command, cwd }: StdioTarget, thrown: unknown): string {
  const { code } = thrown as NodeJS.ErrnoException;
  if (code === 'EACCES') return `The command "${command}" may not be run. Check its permissions.`;
  if (code !== 'ENOENT') return `The command "${command}" could not be started: ${messageOf(thrown)}.`;
  // The system reports a missing folder just as it does a missing command.
  if (cwd && !statSync(cwd, { throwIfNoEntry: false })) return `Its \`cwd\`, ${cwd}, does not exist.`;
  const advice = /\s/.test(command) ? 'Put its arguments in `args`.' : 'Install it, or give its full path.';
  return `The command "${command}" was not found. ${advice}`;
}
