// Handles what Node leaves to the server: clients that pipeline, stop reading, or are rejected mid-upload.

import { ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { finished } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { FairShare, type Holding } from '../../core/fair-share.js';
import type { Connection, RouteResponse } from './messages.js';

/** Node checks for progress this often, so a client that stops reading is cut off within twice this time. */
const READ_STALL_MS = 30_000;
/** How long slow clients get to read their last responses at shutdown. */
const LAST_READ_MS = 5000;

const MAX_CONNECTIONS = 30_000;

const connections = new FairShare(MAX_CONNECTIONS, 'evict own');
const CLAIM = Symbol('claim');
type Counted = Connection & { [CLAIM]?: { owner: string; holding: Holding | undefined } };

export function strangerAt({ remoteAddress }: Connection): string {
  return `address:${remoteAddress}`;
}

/**
 * A connection counts against its IP address until a caller signs in on it. Unauthenticated clients can therefore
 * displace only each other.
 */
export function countConnection(socket: Socket & Counted): void {
  socket[CLAIM] = { owner: '', holding: undefined };
  socket.once('close', () => socket[CLAIM]?.holding?.release());
  claimConnection(socket, strangerAt(socket));
}

/**
 * Counts the connection against `owner`. At the limit, the caller with the most connections loses its least recently
 * used.
 */
export function claimConnection(socket: Counted, owner: string): void {
  const claim = socket[CLAIM];
  if (!claim || socket.destroyed) return;
  if (claim.owner === owner) return claim.holding?.touch();
  claim.holding?.release();
  claim.owner = owner;
  claim.holding = connections.take(owner, 1, () => socket.destroy());
}

/** Node never closes a pipelined response that is queued behind another, so its call would never be cancelled. */
export function closeWithConnection(queued: RouteResponse): void {
  if (!(queued instanceof ServerResponse) || queued.socket) return;
  const { socket } = queued.req;
  const close = (): boolean => Object.assign(queued, { destroyed: true }).emit('close');
  socket.setMaxListeners(0).once('close', close);
  queued.once('socket', () => socket.off('close', close));
}

/** A response that nobody reads would stay in memory for as long as its connection is open. */
export function cutOffIfUnread(response: RouteResponse): void {
  if (response instanceof ServerResponse) {
    const { socket } = response.req;
    // A tunnel from another replica has no timeout. That replica watches the real connection.
    if (!(socket instanceof Socket)) return;
    // The timeout belongs to the socket, and would otherwise cut off a slow call that is pipelined behind this one.
    response.prependOnceListener('finish', () => socket.setTimeout(0));
  }
  response.setTimeout(READ_STALL_MS, () => response.destroy());
}

/** Waits for the upload if the response will close the socket. The client would otherwise get a broken pipe. */
export function refuseAfterUpload(response: RouteResponse, refuse: () => void): void {
  if (!(response instanceof ServerResponse) || response.shouldKeepAlive || response.req.complete) refuse();
  else finished(response.req.resume(), refuse);
}

/** At shutdown, gives clients a few seconds to read what has been written for them. */
export async function waitForLastReads(streams: () => readonly { writableLength: number }[]): Promise<void> {
  const cutOff = performance.now() + LAST_READ_MS;
  while (streams().some((stream) => stream.writableLength > 0) && performance.now() < cutOff) await sleep(20);
}
