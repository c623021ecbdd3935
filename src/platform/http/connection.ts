// What Node leaves to a server when a client pipelines, stops reading, or is refused mid-upload.

import { ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { finished } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { FairShare, type Holding } from '../../core/fair-share.js';
import type { Connection, RouteResponse } from './messages.js';

/** Node looks for progress this often, so a reader who has stopped is cut off within twice this. */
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

/** A connection counts for its address until a caller is let in on it, so that strangers only displace strangers. */
export function countConnection(socket: Socket & Counted): void {
  socket[CLAIM] = { owner: '', holding: undefined };
  socket.once('close', () => socket[CLAIM]?.holding?.release());
  claimConnection(socket, strangerAt(socket));
}

/** Of the caller with most connections, the one that was used longest ago is closed first. */
export function claimConnection(socket: Counted, owner: string): void {
  const claim = socket[CLAIM];
  if (!claim || socket.destroyed) return;
  if (claim.owner === owner) return claim.holding?.touch();
  claim.holding?.release();
  claim.owner = owner;
  claim.holding = connections.take(owner, 1, () => socket.destroy());
}

/** Node doesn't close a response that waits behind another on its connection, so its call would never be cancelled. */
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

/** If the response will close the socket, it waits for the upload to end. The client would otherwise get a broken pipe. */
export function refuseAfterUpload(response: RouteResponse, refuse: () => void): void {
  if (!(response instanceof ServerResponse) || response.shouldKeepAlive || response.req.complete) refuse();
  else finished(response.req.resume(), refuse);
}

/** At shutdown, gives clients a few seconds to read what has been written for them. */
export async function waitForLastReads(streams: () => readonly { writableLength: number }[]): Promise<void> {
  const cutOff = performance.now() + LAST_READ_MS;
  while (streams().some((stream) => stream.writableLength > 0) && performance.now() < cutOff) await sleep(20);
}
