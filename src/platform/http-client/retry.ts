import { join } from '../../core/chunks.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Deadline } from './deadline.js';
import type { Dispatcher } from './dispatcher.js';
import { retryAfterOf, ServiceError } from './errors.js';
import { inflated, noRoomForReply, replyTooLarge } from './inflate.js';
import { ReplyReader, type UnjoinedResponse } from './reply-reader.js';
import type { ServiceResponse, WireRequest } from './types.js';

const MAX_TRIES = 3;
const FIRST_BACKOFF_MS = 100;
/** With less time left, a retry would only time out and hide the real fault. */
const TIME_FOR_A_TRY_MS = 250;
const TRANSIENT_STATUSES = new Set([408, 429, 502, 503, 504]);
/** These statuses mean that the service did not act on the request. */
const NOT_PROCESSED_STATUSES = new Set([429, 503]);

/** Retries a request after a transient failure, if that is safe and there is enough time. */
export async function sendWithRetries(
  dispatcher: Dispatcher,
  outgoing: WireRequest,
  deadline: Deadline,
): Promise<ServiceResponse> {
  for (let tries = 1; ; tries++) {
    let response: ServiceResponse | undefined;
    let failure: ConnectionError | undefined;
    try {
      response = await sendOnce(dispatcher, outgoing, deadline);
      if (!TRANSIENT_STATUSES.has(response.status) || !mayRepeat(outgoing, response.status)) return response;
    } catch (thrown) {
      if (!(thrown instanceof ConnectionError) || (thrown.wasSent && !mayRepeat(outgoing))) throw thrown;
      failure = thrown;
    }

    const backoffMs = FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random());
    const waitMs = Math.max(backoffMs, ((response && retryAfterOf(response)) ?? 0) * 1000);
    if (tries === MAX_TRIES || waitMs + TIME_FOR_A_TRY_MS > deadline.remainingMs)
      return response ?? Promise.reject(failure);
    await deadline.sleep(waitMs);
  }
}

export function onlyReads(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS' || method === 'QUERY';
}

/** A PUT or DELETE is retried only if it had no effect. Repeating a successful one could report a conflict or a 404. */
function mayRepeat({ method, headers }: WireRequest, status = 0): boolean {
  if (onlyReads(method) || headers['idempotency-key']) return true;
  return (method === 'PUT' || method === 'DELETE') && NOT_PROCESSED_STATUSES.has(status);
}

/** The connection failed. Unless `wasSent`, the service can't have acted on the request. */
export class ConnectionError extends Error {
  constructor(
    cause: Error,
    readonly wasSent: boolean,
  ) {
    super(messageOf(cause).trim(), { cause });
  }
}

/** One request and its whole reply, whatever the status. */
function sendOnce(dispatcher: Dispatcher, request: WireRequest, deadline: Deadline): Promise<ServiceResponse> {
  return new Promise((resolve, reject) => {
    const reader = new WholeReplyReader(resolve, reject, deadline.owner);
    deadline.onStop((reason) => reader.stop(reason));
    reader.send(dispatcher, request);
  });
}

class WholeReplyReader extends ReplyReader {
  constructor(
    private readonly resolve: (response: ServiceResponse | Promise<ServiceResponse>) => void,
    private readonly reject: (reason: Error) => void,
    owner: string | undefined,
  ) {
    super(owner);
  }

  override stop(reason: Error): void {
    this.reject(reason);
    super.stop(reason);
  }

  protected onReply({ status, headers, chunks }: UnjoinedResponse): void {
    const response = { status, headers, body: join(chunks) };
    this.resolve(
      response.body.length > 0 && response.headers['content-encoding'] ? inflated(response, this.owner) : response,
    );
  }

  protected onTooLarge(): void {
    this.stop(replyTooLarge());
  }

  protected onNoRoom(): void {
    this.stop(noRoomForReply());
  }

  protected onBroken(error: NodeJS.ErrnoException): void {
    if (error instanceof ToolError) this.reject(error);
    // undici reports a proxy's 407 as an invalid argument.
    else if (error.message.includes('(407)')) this.reject(new ConnectionError(error, false));
    else if (error.code === 'UND_ERR_INVALID_ARG') {
      this.reject(new ServiceError('INVALID_INPUT', `The request can't be sent: ${error.message}.`));
    } else this.reject(new ConnectionError(error, this.controller !== undefined));
  }
}
