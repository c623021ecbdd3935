import type { Readable, Writable } from 'node:stream';
import { LOCAL } from '../../core/access/principal.js';
import { join, type Payload } from '../../core/chunks.js';
import { MAX_MESSAGE_BYTES, messageTooLarge } from '../../core/json.js';
import type { Pipeline } from '../../core/pipeline.js';
import type { Activity } from '../../platform/activity.js';
import type { StoredCalls } from '../../platform/calls/stored-calls.js';
import { writePayload } from '../../platform/http/respond.js';
import { idAtEdges, readLines } from '../../platform/lines.js';
import { Channel } from './channel.js';
import { Tasks } from './modern/tasks.js';
import { CONGESTED_BYTES } from './reply.js';

/** While this much output is unread, the gateway reads no more of the client's requests. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

/** Serves one client on a pair of streams. That client started this process, so it is trusted. */
export class StdioEndpoint {
  readonly #channel: Channel;
  readonly #tasks: Tasks;

  constructor(
    pipeline: Pipeline,
    calls: StoredCalls,
    activity: Activity,
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    this.#tasks = new Tasks(calls, pipeline, activity);
    this.#channel = new Channel(
      { pipeline, tasks: this.#tasks, activity },
      {
        principal: LOCAL,
        isCongested: () => output.writableLength > CONGESTED_BYTES,
        write: (message) => this.#write(message),
      },
    );
    readLines(
      input,
      MAX_MESSAGE_BYTES,
      (line) => this.#receive(join(line)),
      (start, end) => this.#channel.refuse(idAtEdges(start, end), messageTooLarge()),
    );
    output.on('error', () => this.cancelAll());
    for (const event of ['drain', 'error']) output.on(event, () => input.resume());
  }

  /** Stops every call. Returns whether any request is left without a response. */
  cancelAll(): boolean {
    this.#tasks.cancelAll();
    return this.#channel.cancelRequests();
  }

  close(): void {
    this.#channel.close();
    this.#tasks.close();
  }

  #receive(line: Buffer): void {
    const isBlank = line.length < 8 && !line.toString().trim();
    if (!isBlank) this.#channel.receive(line);
  }

  #write(message: Payload): void {
    // The responses to one chunk of requests leave in one write.
    if (!this.output.writableCorked) {
      this.output.cork();
      setImmediate(() => this.output.uncork());
    }
    writePayload(this.output, message, '', '\n');
    if (this.output.writableLength > MAX_UNREAD_BYTES) this.input.pause();
  }
}
