import type { IncomingHttpHeaders } from 'node:http';
import { ToolError } from '../../core/errors.js';
import { quote, wildcardMatcher } from '../../core/names.js';
import { type Connection, UNKNOWN_ADDRESS } from './messages.js';

export interface GuardSettings {
  host: string;
  /** Only whether it is set matters here. */
  auth?: unknown;
  publicUrl?: string;
  allowedHosts: readonly string[];
  allowedOrigins: readonly string[];
}

const SCHEME = /^https?:\/\//;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** Protects against DNS rebinding and cross-site requests by checking the `Host` and `Origin` headers. */
export class HostGuard {
  readonly #isAllowedHost: (hostname: string) => boolean;
  readonly #isAllowedOrigin: (origin: string) => boolean;
  readonly #publicOrigin: string | undefined;
  readonly #loopbackOnly: boolean;
  #lastGoodHost: string | undefined;

  constructor({ host, auth, publicUrl, allowedHosts, allowedOrigins }: GuardSettings) {
    const publicAddress = publicUrl ? new URL(publicUrl) : undefined;
    const hosts = [host.includes(':') ? `[${host}]` : host, publicAddress?.host ?? [], allowedHosts].flat();
    this.#isAllowedHost = wildcardMatcher(
      hosts.map((entry) => hostnameOf(entry.replace(SCHEME, '').replace(/\/.*/, ''))),
    );
    this.#isAllowedOrigin = wildcardMatcher(allowedOrigins.map((origin) => origin.toLowerCase().replace(/\/$/, '')));
    this.#loopbackOnly = auth === undefined;
    this.#publicOrigin = publicAddress?.origin;
  }

  /**
   * Without `auth`, only this machine may call. The peer's address is checked because a host application may listen
   * anywhere, and any program can send `Host: localhost`.
   */
  checkPeer({ remoteAddress }: Pick<Connection, 'remoteAddress'>): void {
    if (!this.#loopbackOnly || !remoteAddress || remoteAddress === '127.0.0.1') return;
    if (remoteAddress === UNKNOWN_ADDRESS) {
      throw new ToolError(
        'REFUSED',
        "`gateway.fetch` can't tell where a request comes from. Set `auth` with a key, or write `auth: none` to let anyone call.",
      );
    }
    if (isLoopback(remoteAddress.replace(/^::ffff:/, ''))) return;
    throw new ToolError('REFUSED', 'Only this machine may call. Set `auth` with a key, or write `auth: none`.');
  }

  check({ host, origin }: IncomingHttpHeaders): void {
    if (host !== undefined && host !== this.#lastGoodHost) {
      const hostname = hostnameOf(host);
      if (!isLoopback(hostname) && !this.#isAllowedHost(hostname)) {
        throw new ToolError(
          'REFUSED',
          `The host ${quote(host)} is not allowed. If it is yours, add it to \`allowedHosts\`.`,
        );
      }
      this.#lastGoodHost = host;
    }
    if (origin === undefined || origin === this.#publicOrigin || this.sharesWith(origin)) return;
    if (isLoopback(hostnameOf(origin.replace(SCHEME, '')))) return;
    throw new ToolError(
      'REFUSED',
      `The origin ${quote(origin)} is not allowed. If it is yours, add it to \`allowedOrigins\`.`,
    );
  }

  /** Whether CORS lets a page from this origin read responses. */
  sharesWith(origin: string): boolean {
    return this.#isAllowedOrigin(origin);
  }
}

function hostnameOf(host: string): string {
  return host.toLowerCase().replace(/:\d+$/, '');
}
