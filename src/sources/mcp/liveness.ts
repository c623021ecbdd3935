// Distinguishes a frozen server from a busy server.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, OWN_REQUEST_MS } from './connection.js';
import { Unanswered } from './failures.js';
import { firstListOf } from './lists.js';

export const PATIENCE = {
  pollMs: 1000,
  /** How long a server may be silent before that is reported. */
  reportMs: 10_000,
  /** How long to wait for a process that uses no CPU, such as a stopped or deadlocked process. */
  idleMs: 60_000,
  /** How long to wait in all other cases. An endless loop looks the same as a long computation. */
  busyMs: 5 * 60_000,
};
/** The share of one CPU above which a process counts as busy. A runtime's background threads use less. */
const WORKING_SHARE = 0.01;

interface SilenceEvents {
  lasts(problem: string): void;
  /** A probe failed with an error rather than a timeout. */
  failed(): void;
}

/** Probes a server until it sends any response. Returns the reason if the server is frozen. */
export async function whyFrozen(connection: Connection, events: SilenceEvents): Promise<string | undefined> {
  const { peer } = connection;
  const { pollMs, reportMs, idleMs, busyMs } = PATIENCE;
  const { answers } = peer;
  const silentSince = performance.now();
  let hasFailed = false;
  const staysSilent = async (): Promise<boolean> => {
    await sleep(pollMs, undefined, { ref: false });
    if (hasFailed) events.failed();
    return !hasFailed && peer.answers === answers && peer.ended === undefined;
  };
  const noteFailure = (thrown: unknown): void => {
    hasFailed ||= thrown instanceof Unanswered;
  };
  // Some servers ignore `ping`, so also request a list, which this server has answered before.
  const list = firstListOf(connection);
  const ask = (): number => {
    (list ? connection.request(list) : connection.ping()).catch(noteFailure);
    return performance.now();
  };

  if (!(await staysSilent())) return undefined;
  connection.ping().catch(noteFailure);
  if (!(await staysSilent())) return undefined;
  let askedAt = ask();
  const { lastId } = peer;
  let awaitedAt = askedAt;
  let worked = { at: askedAt, cpuMs: await peer.cpuMs() };

  while (await staysSilent()) {
    const now = performance.now();
    if (now - silentSince >= reportMs) events.lasts('It has stopped answering. It may be busy.');
    if (now - askedAt >= OWN_REQUEST_MS) askedAt = ask();
    // A call sent before the probe may be keeping the server busy. That call has its own timeout.
    if (peer.hasCallsUpTo(lastId)) awaitedAt = now;
    const silence = `It answered nothing for ${Math.round((now - silentSince) / 1000)} s`;
    if (now - awaitedAt >= busyMs) return `${silence}, so it counts as frozen.`;
    if (now - Math.max(worked.at, awaitedAt) < idleMs) continue;
    const cpuMs = await peer.cpuMs();
    const isIdle = Math.abs((cpuMs ?? Infinity) - (worked.cpuMs ?? 0)) < WORKING_SHARE * idleMs;
    if (isIdle && peer.answers === answers) return `${silence} and did no work, so it counts as frozen.`;
    worked = { at: now, cpuMs };
  }
  return undefined;
}
