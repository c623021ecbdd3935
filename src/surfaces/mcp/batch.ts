// JSON-RPC batches, which only 2025-03-26 has. Each member is served as if it had come alone.

import { ownerOf, type Principal } from '../../core/access/principal.js';
import { byteLengthOf, type Payload } from '../../core/chunks.js';
import type { Holding } from '../../core/fair-share.js';
import type { Activity } from '../../platform/activity.js';
import { ByteCharge, noRoom } from '../../platform/bytes-in-flight.js';
import { BATCH_VERSION } from '../../platform/mcp-protocol.js';
import { admitRequest, type InFlight } from './in-flight.js';
import {
  type Batch,
  encodeError,
  invalidRequest,
  type RequestId,
  RpcError,
  type RpcRequest,
  toRpcError,
} from './jsonrpc.js';
import type { LegacySession } from './legacy/session.js';
import { isModern } from './modern/server.js';
import type { Reply } from './reply.js';

/** Responses that are sent as one array stay in memory until the slowest is ready. */
const MAX_HELD_BYTES = 64 * 1024 * 1024;
const OVER_LIMIT =
  "This request has run, but the batch's responses are over the limit of 64 MiB. Send smaller batches.";

export interface BatchHost {
  readonly session: LegacySession;
  readonly inFlight: InFlight | undefined;
  readonly principal: Principal;
  /** Counts each request, so that a batch is no way around the limit on running calls. */
  readonly activity: Activity;
  /** Whether each response goes out when it is ready, instead of all in one array. */
  readonly answersSingly: boolean;
}

/** The specification says to assume 2025-03-26 for a client that names no version. */
export function checkBatchVersion(version: unknown = BATCH_VERSION): void {
  if (version !== BATCH_VERSION) {
    throw invalidRequest(`Batches are only part of MCP ${BATCH_VERSION}. Send one message at a time.`);
  }
}

/** Never rejects. Settles once `reply` is ended. */
export async function serveBatch({ members }: Batch, reply: Reply, host: BatchHost): Promise<void> {
  const { session, inFlight, principal, activity } = host;
  const held: (Payload | undefined)[] = [];
  const replies: Reply[] = [];
  const owner = ownerOf(principal);
  const charges: ByteCharge[] = [];
  let heldBytes = 0;

  const respond = (index: number, id: RequestId | undefined, response: Payload): void => {
    if (host.answersSingly) return reply.send(response);
    const bytes = byteLengthOf(response);
    if (heldBytes + bytes > MAX_HELD_BYTES) {
      held[index] = encodeError(id, invalidRequest(OVER_LIMIT));
      return;
    }
    heldBytes += bytes;
    held[index] = response;
    const drop = dropResponse.bind(undefined, held, index, id);
    const charge = new ByteCharge(owner, drop);
    charges.push(charge);
    if (!charge.resize(bytes)) drop();
  };
  const serve = async (request: RpcRequest, index: number): Promise<void> => {
    const { id } = request;
    const own = memberReply(reply, (response) => respond(index, id, response));
    const slot = inFlight?.add({ id, reply: own });
    replies.push(own);
    let place: Holding | undefined;
    activity.enter();
    try {
      if (request.method === 'initialize' || isModern(request)) {
        throw invalidRequest('This request cannot be part of a batch. Send it alone.');
      }
      place = admitRequest(activity, principal, id, own);
      await session.serve(request, own, principal);
    } catch (thrown) {
      own.end(encodeError(id, toRpcError(thrown)));
    }
    place?.release();
    activity.leave();
    if (slot !== undefined) inFlight?.release(slot);
  };

  reply.onAbandon = () => {
    for (const own of replies) own.onAbandon?.();
  };
  await Promise.all(
    members.map(async (member, index) => {
      if (member instanceof RpcError) respond(index, member.extra.id, encodeError(undefined, member));
      else if (member.kind === 'request') await serve(member, index);
      else if (member.kind === 'response') session.settle(member.id, member);
      else inFlight?.receive(member);
    }),
  );
  for (const charge of charges) charge.release();
  const pieces = held.flatMap((response) => (response === undefined ? [] : [',', response].flat()));
  reply.end(pieces.length > 0 ? ['[', ...pieces.slice(1), ']'] : undefined);
}

function dropResponse(held: (Payload | undefined)[], index: number, id: RequestId | undefined): void {
  held[index] = encodeError(id, toRpcError(noRoom()));
}

/** The reply for one request in a batch. Its progress and questions are sent at once, on the batch's reply. */
function memberReply(whole: Reply, respond: (response: Payload) => void): Reply {
  let ended = false;
  const reply: Reply = {
    streams: whole.streams,
    headers: whole.headers,
    onAbandon: undefined,
    gatewayUrl: whole.gatewayUrl?.bind(whole),
    isCongested: () => whole.isCongested(),
    send(message) {
      if (!ended) whole.send(message);
    },
    end(response) {
      if (!ended && response !== undefined) respond(response);
      ended = true;
      reply.onAbandon = undefined;
    },
  };
  return reply;
}
