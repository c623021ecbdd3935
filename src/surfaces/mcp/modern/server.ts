// MCP 2026-07-28: no session. Each request says what its client speaks and can do.

import type { Principal } from '../../../core/access/principal.js';
import { LISTS } from '../../../core/catalogue/catalogue.js';
import { isObject } from '../../../core/json.js';
import type { Pipeline } from '../../../core/pipeline.js';
import {
  hasTasks,
  INVALID_PARAMS,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  TASKS_EXTENSION,
  UNSUPPORTED_VERSION,
} from '../../../platform/mcp-protocol.js';
import { checkLogLevel } from '../client.js';
import { encodeMessage, invalidParams, RpcError, type RpcRequest, resultOf } from '../jsonrpc.js';
import { METHODS, type Method, methodNotFound } from '../methods.js';
import type { Reply } from '../reply.js';
import { instructionsFor, SERVER_CAPABILITIES } from '../server-info.js';
import { Subscription } from '../subscription.js';
import { endWithError, endWithResult } from './envelope.js';
import { ParkingLot } from './parking.js';
import { RoundTrip } from './round-trip.js';
import { TaskTrip } from './task-trip.js';
import type { Tasks } from './tasks.js';

const SUPPORTED_VERSIONS = [MODERN_VERSION, ...LEGACY_VERSIONS];
const CAPABILITIES = {
  ...SERVER_CAPABILITIES,
  extensions: { ...SERVER_CAPABILITIES.extensions, [TASKS_EXTENSION]: {} },
};
const DISCOVER: Method = {
  cacheable: true,
  async run(pipeline, _params, call) {
    const view = pipeline.viewOf(call);
    await view.started();
    const instructions = instructionsFor(pipeline.inventory, view, call.principal);
    return resultOf({ supportedVersions: SUPPORTED_VERSIONS, capabilities: CAPABILITIES, instructions });
  },
};

export function isModern({ method, meta }: RpcRequest): boolean {
  return meta?.[META.version] !== undefined || method === 'server/discover';
}

export class ModernServer {
  readonly #lot: ParkingLot;
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly tasks: Tasks,
    idPrefix?: string,
  ) {
    this.#lot = new ParkingLot(idPrefix);
  }

  /** Never throws. Settles once `reply` is ended, or has become a subscription's stream. */
  serve(request: RpcRequest, reply: Reply, principal: Principal): Promise<void> | undefined {
    try {
      checkMeta(request);
      const method =
        request.method === 'server/discover'
          ? DISCOVER
          : (METHODS.get(request.method) ?? this.tasks.method(request.method));
      if (method?.target && request.params.requestState !== undefined)
        return this.#lot.resume(request, reply, principal);
      if (method && request.method === 'tools/call' && hasTasks(request.meta?.[META.capabilities]))
        return new TaskTrip(this.tasks, this.#lot, method, principal, request, reply).start(this.pipeline);
      if (method) return new RoundTrip(this.#lot, method, principal, request, reply).start(this.pipeline);
      if (request.method === 'subscriptions/listen') this.#listen(request, reply, principal);
      else throw methodNotFound(request.method, 404);
    } catch (thrown) {
      endWithError(reply, request.id, thrown);
    }
    return undefined;
  }

  /** Ends subscriptions and calls that wait for answers. Running calls continue. */
  close(): void {
    for (const finish of this.#listeners) finish();
    this.#lot.close();
  }

  #listen({ id, params, view = this.pipeline.inventory.merged }: RpcRequest, reply: Reply, principal: Principal): void {
    const wanted = params.notifications;
    const uris = isObject(wanted) ? (wanted.resourceSubscriptions ?? []) : undefined;
    if (!isObject(wanted) || !Array.isArray(uris) || uris.some((uri) => typeof uri !== 'string')) {
      throw invalidParams('"notifications" must be an object, and its "resourceSubscriptions" a list of addresses.');
    }
    if (!reply.streams) throw invalidParams('Listening needs the header `Accept: text/event-stream`.');

    const _meta = { [META.subscriptionId]: id };
    const notify = (method: string, fields?: object): void => reply.send(encodeMessage(method, { ...fields, _meta }));
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] === true);
    const subscription = new Subscription(this.pipeline.inventory, { principal, view }, lists, notify);
    const release = (): void => {
      subscription.close();
      this.#listeners.delete(finish);
    };
    const finish = (): void => {
      release();
      endWithResult(reply, id, { members: '', meta: _meta });
    };
    try {
      for (const uri of uris) subscription.watch(uri);
    } catch (thrown) {
      release();
      throw thrown;
    }
    this.#listeners.add(finish);
    reply.onAbandon = release;
    notify('notifications/subscriptions/acknowledged', {
      notifications: {
        ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
        ...(uris.length > 0 && { resourceSubscriptions: uris }),
      },
    });
  }
}

function checkMeta({ meta }: RpcRequest): void {
  const requested = meta?.[META.version];
  if (typeof requested === 'string' && requested !== MODERN_VERSION) {
    const data = { supported: SUPPORTED_VERSIONS, requested };
    const message = `Unsupported protocol version. Send ${MODERN_VERSION}, or "initialize" for an earlier one.`;
    throw new RpcError(UNSUPPORTED_VERSION, message, { data, httpStatus: 400 });
  }
  if (requested !== MODERN_VERSION || !isObject(meta?.[META.capabilities])) {
    throw new RpcError(INVALID_PARAMS, `"_meta" needs "${META.version}" and "${META.capabilities}".`, {
      httpStatus: 400,
    });
  }
  if (meta[META.logLevel] !== undefined) checkLogLevel(meta[META.logLevel]);
}
