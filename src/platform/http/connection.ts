// What Node leaves to a server when a client pipelines, stops reading, or is refused mid-upload.
import type { ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { finished } from 'node:stream';

/** Node looks for progress this often, so a reader who has stopped is cut off within twice this. */
const READ_STALL_MS = 30_000;

/** Node doesn't close a response that waits behind another on its connection, so its call would never be cancelled. */
export function closeWithConnection(queued: ServerResponse): void {
  const { socket } = queued.req;
  const close = (): boolean => Object.assign(queued, { destroyed: true }).emit('close');
  socket.setMaxListeners(0).once('close', close);
  queued.once('socket', () => socket.off('close', close));
}

/** An answer that nobody reads would stay in memory for as long as its connection is open. */
export function cutOffIfUnread(response: ServerResponse): void {
  const { socket } = response.req;
  // A tunnel from another replica has no clock. That replica watches the real connection.
  if (!(socket instanceof Socket)) return;
  response.setTimeout(READ_STALL_MS, () => response.destroy());
  // The clock is the connection's, and would go on to cut off a slow call that is pipelined behind this one.
  response.prependOnceListener('finish', () => socket.setTimeout(0));
}

/** Where the answer closes the connection, a client that is still sending would get a broken pipe instead. */
export function refuseAfterUpload(response: ServerResponse, refuse: () => void): void {
  if (response.shouldKeepAlive || response.req.complete) refuse();
  else finished(response.req.resume(), refuse);
}
