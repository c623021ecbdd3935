import type { Awaitable } from './definitions.js';
/**
 * Resolves like `work`. After `ms`, it settles with what `late` returns or throws instead. The work is not cancelled.
 */
export function within<T, Late = undefined>(ms: number, work: Promise<T>, late?: () => Late): Promise<T | Late> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(Promise.resolve().then(late) as Promise<Late>), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** For `within`, where being late is a failure. */
export function failWith(message: string): () => never {
  return () => {
    throw new Error(message);
  };
}

/** Resolves like `work`, but rejects if `signal` aborts first. The work is not cancelled. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Like `then`, but runs `next` synchronously if `value` is not a promise. */
export function andThen<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
