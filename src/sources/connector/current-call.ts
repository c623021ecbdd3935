// `this.httpClient` and `this.config` receive no context, but need to know the current call. Only `AsyncLocalStorage`
// follows a call into private members, arrow functions and helper objects. Before Node 24 it slows every promise in the
// process while it is enabled, so we disable it when no connector is running.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Call } from '../../core/call.js';
import type { Awaitable } from '../../core/definitions.js';

/** Enabling the storage also has a cost, so it stays enabled between calls that are close together. */
const IDLE_MS = 100;

const storage = new AsyncLocalStorage<Call>();
let running = 0;
let idleTimer: NodeJS.Timeout | undefined;

export function currentCall(): Call | undefined {
  return storage.getStore();
}

export async function runAs<T>(call: Call, work: () => Awaitable<T>): Promise<T> {
  beginWork();
  try {
    return await storage.run(call, work);
  } finally {
    endWork();
  }
}

/** Keeps the storage enabled until `endWork`. Requests use this too, because they may outlive their call. */
export function beginWork(): void {
  running++;
}

export function endWork(): void {
  if (--running === 0) idleTimer = idleTimer?.refresh() ?? setTimeout(disableIfIdle, IDLE_MS).unref();
}

function disableIfIdle(): void {
  if (running === 0) storage.disable();
}
