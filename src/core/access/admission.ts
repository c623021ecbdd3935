import { andThen } from '../async.js';
import type { Call } from '../call.js';
import type { Inventory } from '../catalogue/inventory.js';
import type { Awaitable } from '../definitions.js';
import { ownerOf } from './principal.js';
import { authorize, type Guarded } from './rule.js';

export type Release = (() => void) | undefined;

/**
 * Checks access and limits, or throws. Returns a release function if it took a concurrency slot. It is asynchronous
 * only with a shared limiter.
 */
export function admit(
  { catalogue, limiter }: Inventory,
  entry: Guarded & { name?: string; rateLimit?: number },
  { principal, stopwatch: { startedAt }, parent }: Call,
): Awaitable<Release> {
  authorize(principal, entry);
  const rate = catalogue.policy?.limitOf(principal, 'rateLimit');
  // A child call runs in the slot that its parent holds.
  const hasSlot = parent?.principal === principal && !parent.isOver;
  const concurrency = !hasSlot && catalogue.policy?.limitOf(principal, 'concurrency');
  if (!rate && !concurrency && !entry.rateLimit) return undefined;

  const owner = ownerOf(principal);
  const takeRoles = (): Awaitable<void> => (rate ? limiter.take(owner, rate, startedAt, owner) : undefined);
  const takeTools = (): Awaitable<void> =>
    entry.rateLimit ? limiter.take(`tool:${entry.name}\n${owner}`, entry.rateLimit, startedAt, owner) : undefined;
  return andThen(andThen(takeRoles(), takeTools), () => (concurrency ? limiter.hold(owner, concurrency) : undefined));
}
