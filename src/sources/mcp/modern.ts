import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Capabilities } from '../../core/mcp-types.js';
import { Backoff, TO_RECONNECT } from '../../platform/backoff.js';
import {
  hasTasks,
  META,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  MODERN_VERSION,
  TASKS_EXTENSION,
} from '../../platform/mcp-protocol.js';
import { encodeHeader } from '../../platform/mirrored-headers.js';
import {
  CLIENT_CAPABILITIES,
  CLIENT_INFO,
  type Connection,
  describedBy,
  forwardedMeta,
  OWN_REQUEST_MS,
  type ServerCapabilities,
  type UpstreamRequest,
  withoutMetaKey,
} from './connection.js';
import { checkComplete, UpstreamRpcError } from './failures.js';
import type { Peer } from './peer.js';
import { ask } from './questions.js';
import { followModernTask, isTask } from './tasks.js';
import type { McpHeaders } from './transport.js';

const MAX_ROUNDS = 100;
/** The delay before retrying when a server wants input but asks no questions, which means "not ready yet". */
const EMPTY_ROUND_PAUSE_MS = 250;
const DISCOVER: UpstreamRequest = { method: 'server/discover', params: {} };

/** Returns a connection if the server supports 2026-07-28. */
export async function discover(peer: Peer): Promise<Connection | undefined> {
  const greeting = await send(peer, DISCOVER);
  const { supportedVersions } = greeting;
  const isModern = Array.isArray(supportedVersions) && supportedVersions.includes(MODERN_VERSION);
  return isModern ? new ModernConnection(peer, greeting) : undefined;
}

class ModernConnection implements Connection {
  readonly capabilities: ServerCapabilities;
  readonly instructions: string | undefined;
  onGap: (() => void) | undefined;

  readonly #backoff = new Backoff(TO_RECONNECT);
  #listening: AbortController | undefined;

  constructor(
    readonly peer: Peer,
    greeting: JsonObject,
  ) {
    ({ capabilities: this.capabilities, instructions: this.instructions } = describedBy(greeting));
  }

  async request(request: UpstreamRequest, call?: Call): Promise<JsonObject> {
    if (!call) return checkComplete(await send(this.peer, request, call, AbortSignal.timeout(OWN_REQUEST_MS)));
    let result: JsonObject;
    try {
      result = await send(this.peer, request, call);
    } catch (thrown) {
      // Tasks can't stream logs or progress, so they are offered only if the caller or the server asks for one.
      if (request.needsTask || !isRefusedWithoutTasks(thrown)) throw thrown;
      return this.request({ ...request, needsTask: true }, call);
    }
    for (let round = 1; result.resultType === 'input_required'; round++) {
      if (round > MAX_ROUNDS) {
        throw new ToolError('UPSTREAM_ERROR', `The MCP server still wanted input after ${MAX_ROUNDS} rounds.`);
      }
      const inputResponses = await answersTo(result.inputRequests, call);
      const params = { ...request.params, inputResponses, requestState: result.requestState };
      result = await send(this.peer, { ...request, params }, call);
    }
    if (result.resultType === 'task' && isTask(result)) {
      result = await followModernTask(result, call, (next, during) =>
        send(this.peer, { ...next, needsTask: true }, during, during ? undefined : AbortSignal.timeout(OWN_REQUEST_MS)),
      );
    }
    return withoutEnvelope(checkComplete(result));
  }

  ping(): Promise<unknown> {
    return this.request(DISCOVER);
  }

  follow(uris: ReadonlySet<string>): void {
    const { tools, prompts, resources } = this.capabilities;
    const notifications = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
      resourceSubscriptions: resources?.subscribe && uris.size > 0 ? [...uris] : undefined,
    };
    this.#backoff.cancel();
    this.#listening?.abort();
    if (!Object.values(notifications).some(Boolean)) return;

    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const openedAt = performance.now();
    const reopen = (outcome: unknown): void => {
      if (signal.aborted || this.peer.ended !== undefined) return;
      if (outcome instanceof UpstreamRpcError && outcome.error.code === METHOD_NOT_FOUND) return;
      this.#backoff.retry(() => {
        this.follow(uris);
        this.onGap?.();
      }, performance.now() - openedAt);
    };
    send(this.peer, { method: 'subscriptions/listen', params: { notifications } }, undefined, signal).then(
      reopen,
      reopen,
    );
  }
}

function send(peer: Peer, request: UpstreamRequest, call?: Call, signal?: AbortSignal): Promise<JsonObject> {
  const _meta = call ? forwardedMeta(call) : {};
  _meta[META.version] = MODERN_VERSION;
  _meta[META.clientInfo] = CLIENT_INFO;
  _meta[META.capabilities] = capabilitiesFor(request, call?.capabilities ?? CLIENT_CAPABILITIES);
  if (call?.caller.logLevel) _meta[META.logLevel] = call.caller.logLevel;
  const params = { ...request.params, _meta };
  return peer.request({ method: request.method, params, headers: headersOf(request), call, signal });
}

function headersOf({ method, params, mirrored }: UpstreamRequest): McpHeaders {
  const headers: Record<string, string> = { 'mcp-protocol-version': MODERN_VERSION, 'mcp-method': method };
  const name = params.name ?? params.uri ?? params.taskId;
  if (typeof name === 'string') headers['mcp-name'] = encodeHeader(name);
  return mirrored ? Object.assign(headers, mirrored()) : headers;
}

function capabilitiesFor({ needsTask }: UpstreamRequest, capabilities: Capabilities): Capabilities {
  if (!needsTask) return capabilities;
  return { ...capabilities, extensions: { ...(capabilities.extensions as object), [TASKS_EXTENSION]: {} } };
}

function isRefusedWithoutTasks(thrown: unknown): boolean {
  if (!(thrown instanceof UpstreamRpcError)) return false;
  const { code, data } = thrown.error;
  return code === MISSING_CAPABILITY && isObject(data) && hasTasks(data.requiredCapabilities);
}

/** Asks all questions in the same tick, so that the caller also receives them as one round. */
async function answersTo(inputRequests: unknown, call: Call): Promise<JsonObject | undefined> {
  const questions = Object.entries(isObject(inputRequests) ? inputRequests : {});
  if (questions.length === 0) return sleep(EMPTY_ROUND_PAUSE_MS, undefined);
  return Object.fromEntries(
    await Promise.all(questions.map(async ([key, asked]) => [key, await ask(call, asked, key)])),
  );
}

function withoutEnvelope({ resultType, ttlMs, cacheScope, ...result }: JsonObject): JsonObject {
  return withoutMetaKey(result, META.serverInfo);
}
