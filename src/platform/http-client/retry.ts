import type { Dispatcher } from './dispatcher.js';
import { retryAfterOf } from './errors.js';
import { ConnectionError, exchange, type Outgoing } from './exchange.js';
import type { ServiceResponse } from './types.js';
import type { Watch } from './watch.js';

const MAX_TRIES = 3;
const FIRST_BACKOFF_MS = 100;
/** With less time left, the fault at hand says more than the timeout that a new try would meet. */
const TIME_FOR_A_TRY_MS = 250;
const PASSING_FAULTS = new Set([408, 429, 502, 503, 504]);
/** With these, the service says that it did nothing. */
const TURNED_AWAY = new Set([429, 503]);

/** Repeats a request that met a passing fault, where that is safe and there is time. */
export async function exchangeWithRetries(
  dispatcher: Dispatcher,
  outgoing: Outgoing,
  watch: Watch,
): Promise<ServiceResponse> {
  for (let tries = 1; ; tries++) {
    let response: ServiceResponse | undefined;
    let failure: ConnectionError | undefined;
    try {
      response = await exchange(dispatcher, outgoing, watch);
      if (!PASSING_FAULTS.has(response.status) || !mayRepeat(outgoing, response.status)) return response;
    } catch (thrown) {
      if (!(thrown instanceof ConnectionError) || (thrown.wasSent && !mayRepeat(outgoing))) throw thrown;
      failure = thrown;
    }

    const backoffMs = FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random());
    const waitMs = Math.max(backoffMs, ((response && retryAfterOf(response)) ?? 0) * 1000);
    if (tries === MAX_TRIES || waitMs + TIME_FOR_A_TRY_MS > watch.remainingMs)
      return response ?? Promise.reject(failure);
    await watch.sleep(waitMs);
  }
}

export function onlyReads(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS' || method === 'QUERY';
}

/** A PUT or DELETE that did go through would, on a second try, report a conflict or a 404 for its own success. */
function mayRepeat({ method, headers }: Outgoing, status = 0): boolean {
  if (onlyReads(method) || headers['idempotency-key']) return true;
  return (method === 'PUT' || method === 'DELETE') && TURNED_AWAY.has(status);
}
