import type { Call } from '../../core/call.js';
import type { JsonObject } from '../../core/json.js';
import { NEWEST_LEGACY_VERSION } from '../../platform/mcp-protocol.js';
import {
  CLIENT_CAPABILITIES,
  CLIENT_INFO,
  type Connection,
  describedBy,
  forwardedMeta,
  OWN_REQUEST_MS,
  type UpstreamRequest,
} from './connection.js';
import type { Peer } from './peer.js';
import { followLegacyTask, isTask } from './tasks.js';

/** Starts a session with a server of 2025-11-25 or earlier. */
export async function initialize(peer: Peer): Promise<Connection> {
  const greeting = await peer.request({
    method: 'initialize',
    params: { protocolVersion: NEWEST_LEGACY_VERSION, capabilities: CLIENT_CAPABILITIES, clientInfo: CLIENT_INFO },
  });
  const version = String(greeting.protocolVersion);
  if (!/^\d{4}-\d\d-\d\d$/.test(version))
    throw new Error('Its response to `initialize` has no valid protocol version.');
  peer.headers = { 'mcp-protocol-version': version };
  peer.notify('notifications/initialized');
  peer.listen();

  const send = ({ method, params }: UpstreamRequest, call?: Call): Promise<JsonObject> =>
    call
      ? peer.request({ method, params: { ...params, _meta: forwardedMeta(call) }, call })
      : peer.request({ method, params, signal: AbortSignal.timeout(OWN_REQUEST_MS) });
  const runAsTask = async ({ method, params }: UpstreamRequest, call: Call): Promise<JsonObject> => {
    const result = await send({ method, params: { ...params, task: {} } }, call);
    return isTask(result.task) ? followLegacyTask(result.task, call, send) : result;
  };
  const request = (wanted: UpstreamRequest, call?: Call): Promise<JsonObject> =>
    call && wanted.needsTask ? runAsTask(wanted, call) : send(wanted, call);
  /** For optional requests: a server that refuses them still serves calls. */
  const tryRequest = (method: string, params: JsonObject): void => void request({ method, params }).catch(() => {});

  const { capabilities, instructions } = describedBy(greeting);
  // All callers share this level, so ask for everything. Logs are filtered for each caller later.
  if (capabilities.logging) tryRequest('logging/setLevel', { level: 'debug' });

  let followed: ReadonlySet<string> = new Set();
  return {
    peer,
    capabilities,
    instructions,
    request,
    ping: () => request({ method: 'ping', params: {} }),
    follow(uris) {
      if (!capabilities.resources?.subscribe) return;
      for (const uri of uris) if (!followed.has(uri)) tryRequest('resources/subscribe', { uri });
      for (const uri of followed) if (!uris.has(uri)) tryRequest('resources/unsubscribe', { uri });
      followed = uris;
    },
  };
}
