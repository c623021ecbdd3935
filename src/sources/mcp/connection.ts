import type { Call } from '../../core/call.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { APPS_EXTENSION, RESERVED_PREFIX } from '../../platform/mcp-protocol.js';
import { VERSION } from '../../platform/version.js';
import type { Peer } from './peer.js';
import type { McpHeaders } from './transport.js';

export const CLIENT_INFO = { name: 'toolyard', version: VERSION };

/** The gateway's own capabilities. Roots are left out, because they would replace a file server's allowed folders. */
export const CLIENT_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  extensions: { [APPS_EXTENSION]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};

export interface ServerCapabilities {
  readonly tools?: { listChanged?: boolean };
  readonly prompts?: { listChanged?: boolean };
  readonly resources?: { listChanged?: boolean; subscribe?: boolean };
  readonly completions?: object;
  readonly logging?: object;
}

/** The timeout of requests that the gateway makes for itself. A caller's request has its call's deadline. */
export const OWN_REQUEST_MS = 30_000;

export interface UpstreamRequest {
  readonly method: string;
  readonly params: JsonObject;
  /** Whether the call must be sent with task support. */
  readonly needsTask?: boolean;
  /** The arguments that a tool wants repeated in headers. */
  mirrored?(): McpHeaders;
}

/** A server after the handshake. Code that uses it need not know which protocol version it speaks. */
export interface Connection {
  readonly peer: Peer;
  readonly capabilities: ServerCapabilities;
  readonly instructions: string | undefined;
  /** Returns the final result. For a call, fields specific to one protocol version are removed. */
  request(request: UpstreamRequest, call?: Call): Promise<JsonObject>;
  /** Rejects if the server is no longer there. */
  ping(): Promise<unknown>;
  /** Subscribes to changes in the server's lists and in these resources, replacing earlier subscriptions. */
  follow(uris: ReadonlySet<string>): void;
  /** Called when notifications may have been missed. */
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

/** The caller's `_meta`, without the keys that are meant for the gateway itself. */
export function forwardedMeta({ metadata, trace }: Call): JsonObject {
  const meta: JsonObject = {};
  for (const key in metadata)
    if (key !== 'progressToken' && !key.startsWith(RESERVED_PREFIX)) meta[key] = metadata[key];
  return Object.assign(meta, trace);
}

/** A result without one key of its `_meta`. If that leaves `_meta` empty, it is removed too. */
export function withoutMetaKey({ _meta, ...result }: JsonObject, key: string): JsonObject {
  if (!isObject(_meta)) return result;
  const { [key]: _, ...meta } = _meta;
  return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
}
