import type { JsonObject } from '../../core/json.js';

export type McpHeaders = Readonly<Record<string, string>>;

export type OpenTransport = (events: TransportEvents) => Transport;

/** What a transport tells its connection. */
export interface TransportEvents {
  /** A JSON-RPC message arrived. `during` is the id of the request whose stream carried it, if that is known. */
  message(message: JsonObject, during?: number): void;
  /** This request will get no response. */
  failed(id: number, failure: TransportFailure): void;
  /** The connection was lost, along with all pending requests. It is not called after `close`. */
  closed(reason: string): void;
}

export interface TransportFailure {
  readonly message: string;
  /** The HTTP status, if the server rejected the request without a JSON-RPC error in the body. */
  readonly status?: number;
  /** The server no longer knows the session, so the request did not run. */
  readonly sessionExpired?: boolean;
  readonly tooLarge?: boolean;
}

/** Carries messages to and from one server. It handles framing, not methods or versions, and can't be reopened. */
export interface Transport {
  /**
   * Never throws, and reports failures as events. `headers` are MCP's own headers, which only HTTP sends. If the
   * response has its own stream, its memory counts against `owner`.
   */
  send(message: JsonObject, headers?: McpHeaders, owner?: string): void;
  /** After the handshake, true if the server keeps no session between requests. */
  readonly isStateless?: boolean;
  /** The CPU time that the server has used, if it can be measured. */
  cpuMs?(): Promise<number | undefined>;
  /** Closes this request's stream. Returns whether the request had a stream of its own. */
  abandon(id: number): boolean;
  /** Opens the stream on which a legacy server sends messages that belong to no request. */
  listen?(headers: McpHeaders): void;
  /** Resolves once the process, streams and session have all ended. */
  close(): Promise<void>;
}

/**
 * Pending requests by id. A `Map` with frequent inserts and deletes leaves a chain of old hash tables, which promotes
 * finished requests to V8's old generation. Collecting them took a fifth of the relay's time.
 */
export class InFlight<T> {
  readonly #byId: Record<number, T> = Object.create(null);

  /** `id` may be whatever a server sent. */
  get(id: unknown): T | undefined {
    return typeof id === 'number' ? this.#byId[id] : undefined;
  }

  set(id: number, request: T): void {
    this.#byId[id] = request;
  }

  take(id: unknown): T | undefined {
    const request = this.get(id);
    if (request) delete this.#byId[id as number];
    return request;
  }

  keys(): number[] {
    return Object.keys(this.#byId).map(Number);
  }

  values(): T[] {
    return Object.values(this.#byId);
  }
}
