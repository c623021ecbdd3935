import { FairCache } from '../../core/fair-cache.js';
import { ServiceError } from './errors.js';

const FAILURES_TO_OPEN = 5;
const OPEN_MS = 5000;
const MAX_CIRCUITS = 10_000;

/** Who sends a request, and for which operation. */
export interface Requester {
  readonly owner: string;
  readonly operation: string;
}

/**
 * A circuit breaker. It fails fast while a service is down, which also reduces the load as the service recovers. A
 * caller's input can make an operation fail, so most failures count only against that caller and operation.
 */
export class Breaker {
  #service = new Circuit();
  readonly #operations = new FairCache<Circuit>(MAX_CIRCUITS);
  /** The callers and operations that have failed since the last success. Only enough to open the breaker are kept. */
  readonly #failedOwners = new Set<string>();
  readonly #failedOperations = new Set<string>();

  constructor(private readonly name: string) {}

  /** While open, it lets one request through every few seconds, and throws for the others. */
  admit(requester: Requester): void {
    const own = this.#operations.size > 0 ? this.#operations.get(keyOf(requester)) : undefined;
    if (own?.waitSeconds) throw refusal(`"${this.name}" keeps failing your requests for this operation`, own);
    if (this.#service.waitSeconds) throw refusal(`"${this.name}" is down`, this.#service);
    own?.startTrial();
    this.#service.startTrial();
  }

  /** A failure to connect can't be the caller's fault, so it counts against the whole service. */
  unreachable(): void {
    this.#service.failed();
  }

  failed(requester: Requester): void {
    const key = keyOf(requester);
    const own = this.#operations.get(key) ?? new Circuit();
    if (own.failures === 0) this.#operations.set(requester.owner, key, own);
    own.failed();

    if (this.#failedOwners.size < FAILURES_TO_OPEN) this.#failedOwners.add(requester.owner);
    if (this.#failedOperations.size < 2) this.#failedOperations.add(requester.operation);
    if (this.#failedOwners.size === FAILURES_TO_OPEN && this.#failedOperations.size === 2) this.#service.open();
  }

  answered(requester: Requester): void {
    this.#service.failures = 0;
    if (this.#operations.size > 0) this.#operations.delete(keyOf(requester));
    if (this.#failedOwners.size > 0) this.#forgetWhoFailed();
  }

  reset(): void {
    this.#service = new Circuit();
    this.#operations.clear();
    this.#forgetWhoFailed();
  }

  #forgetWhoFailed(): void {
    this.#failedOwners.clear();
    this.#failedOperations.clear();
  }
}

/** Counts failures in a row. */
class Circuit {
  failures = 0;
  #nextTrialAt = 0;

  get waitSeconds(): number {
    if (this.failures < FAILURES_TO_OPEN) return 0;
    return Math.max(0, Math.ceil((this.#nextTrialAt - performance.now()) / 1000));
  }

  startTrial(): void {
    if (this.failures >= FAILURES_TO_OPEN) this.#nextTrialAt = performance.now() + OPEN_MS;
  }

  failed(): void {
    this.failures++;
    this.startTrial();
  }

  open(): void {
    this.failures = Math.max(this.failures + 1, FAILURES_TO_OPEN);
    this.startTrial();
  }
}

function keyOf({ owner, operation }: Requester): string {
  return `${operation}\n${owner}`;
}

function refusal(cause: string, { failures, waitSeconds: retryAfter }: Circuit): ServiceError {
  const message = `${cause}: the last ${failures} requests failed. Try again in ${retryAfter} s.`;
  return new ServiceError('UNAVAILABLE', message, { retryAfter });
}
