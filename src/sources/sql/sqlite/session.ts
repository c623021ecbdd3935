import { type ChildProcess, fork } from 'node:child_process';
import { ToolError } from '../../../core/errors.js';
import { builtPath } from '../../../platform/worker.js';
import { type QueryErrorDetails, queryFailed, unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import type { Session } from '../sessions.js';
import type { Reply } from './child.js';
import type { Job } from './execute.js';

/** The gateway's side of one `child.ts`. */
export class SqliteSession implements Session {
  readonly #child: ChildProcess;
  readonly #exited: Promise<void>;
  #settle: ((outcome: Reply) => void) | undefined;
  #spent = false;

  constructor() {
    this.#child = fork(builtPath('sources/sql/sqlite/child.js'), [String(process.pid)], {
      execArgv: ['--expose-gc'],
      // The gateway's environment holds its secrets.
      env: { TZ: process.env.TZ, TMPDIR: process.env.TMPDIR },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (reply: Reply) => this.#settle?.(reply));
    this.#exited = new Promise((resolve) => {
      const finish = (error: ToolError) => {
        this.#spent = true;
        this.#settle?.({ error: error.info });
        resolve();
      };
      const hint =
        'It does so past 1 GiB of memory, which a LIMIT can avoid, and on text that is not UTF-8, which CAST(… AS BLOB) can read.';
      this.#child.on('error', (error) => finish(unreachable(error)));
      this.#child.on('exit', () => finish(queryFailed('SQLite stopped in the middle of the query.', { hint })));
    });
  }

  async begin(): Promise<void> {
    if (this.#spent) throw unreachable('its process has ended');
    this.#child.ref();
    this.#child.channel?.ref();
  }

  async query(job: Job): Promise<QueryResult> {
    // Some pragmas hold for the whole process.
    if (job.words.includes('PRAGMA')) this.#spent = true;
    const reply = await new Promise<Reply>((resolve) => {
      this.#settle = resolve;
      this.#child.send(job);
    });
    this.#settle = undefined;
    if ('error' in reply) {
      const { code, message, details } = reply.error;
      // A statement that gave up waiting stays open, with the locks that it had.
      if ((details as QueryErrorDetails | undefined)?.code?.startsWith('SQLITE_BUSY')) this.#spent = true;
      throw new ToolError(code, message, { details });
    }
    // The driver can't close a cursor, and an open one keeps writers out.
    if (reply.result.truncated) this.#spent = true;
    return reply.result;
  }

  async reset(): Promise<void> {
    if (this.#spent) throw new Error('The process cannot be used again.');
    this.#child.unref();
    this.#child.channel?.unref();
  }

  end(): Promise<void> {
    this.#spent = true;
    this.#child.ref();
    this.#child.kill('SIGKILL');
    return this.#exited;
  }
}
