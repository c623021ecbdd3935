import type { Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { Awaitable } from '../../core/definitions.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { ServiceSettings } from './settings.js';

/** What a source must provide to `ServiceClient`. */
export interface Service {
  /** The source's name, as used in messages. */
  readonly name: string;
  readonly redactor: Redactor;
  /** Called for each request. It must return the same object until the settings change. */
  settings(): Awaitable<ServiceSettings>;
  /** Called after a 401. Resolves once `settings` reflects any rotated key. Omit it if keys never rotate. */
  refresh?(): Promise<void>;
  /** Returns the service with one caller's credentials filled into the placeholders in its settings. */
  forCaller?(principal: Principal): Service;
  /** Runs a request after its caller has connected their own account, if the service needs that. */
  whenConnected?<T>(call: Call, request: () => Promise<T>): Promise<T>;
}

export type HeaderMap = Readonly<Record<string, string>>;

export interface ServiceRequest {
  /** In upper case. */
  readonly method: string;
  /** Appended to the base URL, which it can never leave. It may end in a query string. */
  readonly path: string;
  readonly headers?: HeaderMap;
  readonly body?: string | Uint8Array | FormData;
  readonly timeoutMs?: number;
}

/** A request as it goes on the wire. */
export interface WireRequest {
  readonly origin: string;
  readonly path: string;
  readonly method: string;
  readonly headers: HeaderMap;
  readonly body: string | Uint8Array | undefined;
}

export interface ServiceResponse {
  readonly status: number;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** Decompressed. */
  readonly body: Buffer;
}

export type ResponseHead = Omit<ServiceResponse, 'body'>;
