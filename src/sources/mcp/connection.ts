import type { Call } from '../../core/call.js';
import type { JsonObject } from '../../core/json.js';
import { RESERVED_PREFIX } from '../../platform/mcp-protocol.js';
import type { Peer } from './peer.js';
import type { ServerCapabilities } from './protocol.js';
import type { Headers } from './transport.js';

/** How long a server has for a request that is the gateway's own. A caller's has its call's deadline. */
export const OWN_REQUEST_MS = 30_000;

export interface Request {
  readonly method: string;
  readonly params: JsonObject;
  /** The arguments that a tool wants repeated in headers. */
  mirrored?(): Headers;
}

/** A server that has been greeted. Past this point nothing knows its era. */
export interface Connection {
  readonly peer: Peer;
  readonly capabilities: ServerCapabilities;
  readonly instructions: string | undefined;
  /** Gives the final result. A call's is without what belongs to the era. */
  request(request: Request, call?: Call): Promise<JsonObject>;
  /** Rejects if the server is no longer there. */
  ping(): Promise<unknown>;
  /** From now on, has the server report changes to its lists and to just these resources. */
  follow(uris: ReadonlySet<string>): void;
  /** Called when reports may have been missed. */
  onGap?: () => void;
}

export function describedBy({
  capabilities,
  instructions,
}: JsonObject): Pick<Connection, 'capabilities' | 'instructions'> {
  return {
    capabilities: capabilities ?? {},
    instructions: typeof instructions === 'string' ? instructions : undefined,
  };
}

/** The caller's `_meta`, without what is only between the caller and the gateway. */
export function forwardedMeta({ metadata, trace }: Call): JsonObject {
  const meta: JsonObject = {};
  for (const key in metadata)
    if (key !== 'progressToken' && !key.startsWith(RESERVED_PREFIX)) meta[key] = metadata[key];
  return Object.assign(meta, trace);
}
