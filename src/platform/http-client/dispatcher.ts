import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type * as Undici from 'undici';
import { messageOf, ToolError } from '../../core/errors.js';
import { FairQueue } from '../../core/fair-share.js';
import { requirePackage } from '../../core/require-package.js';
import type { TlsSettings } from './settings.js';

export type Dispatcher = Undici.Dispatcher;

/** The limit per origin. Further requests are queued. */
const MAX_CONNECTIONS = 256;
const PROXY_VARIABLES = ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY'];

/** Keep-alive pools, through the proxy that the environment names. */
export function createDispatcher(tls?: TlsSettings): Dispatcher {
  const { Agent, EnvHttpProxyAgent } = requirePackage<typeof Undici>('undici');
  const connect = tls ? { secureContext: secureContextFor(tls) } : {};
  const options = { connections: MAX_CONNECTIONS, connect };
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return new Agent(options);

  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: proxyUrl('http_proxy'),
    httpsProxy: proxyUrl('https_proxy'),
    noProxy: exemptions(),
    requestTls: connect,
    // Most proxies refuse CONNECT to any port but 443, so plain HTTP is forwarded.
    proxyTunnel: false,
  });
}

/** The context is created once and shared by all connections. */
function secureContextFor(tls: TlsSettings): SecureContext {
  // Node would silently ignore a file name here, and then trust no certificate.
  if (tls.ca && !tls.ca.includes('-----BEGIN')) {
    throw new ToolError('UNAVAILABLE', "`tls.ca` must be PEM text, not a file's name.");
  }
  try {
    return createSecureContext(tls);
  } catch (thrown) {
    throw new ToolError('UNAVAILABLE', `\`tls\` needs a certificate and its key, as PEM text: ${messageOf(thrown)}.`);
  }
}

/** Loopback bypasses the proxy, which would reach its own machine instead and could read the credentials. */
function exemptions(): string {
  const listed = (process.env.no_proxy ?? process.env.NO_PROXY ?? '').trim();
  return listed === '*' ? listed : `localhost,127.0.0.1,[::1],${listed}`;
}

/** Like curl, accepts `host:port` without a scheme. */
function proxyUrl(variable: string): string {
  const value = (process.env[variable] || process.env[variable.toUpperCase()])?.trim();
  if (!value) return '';
  const url = value.includes('://') ? value : `http://${value}`;
  // The value may hold a password, so it isn't quoted.
  if (!URL.canParse(url)) throw new ToolError('UNAVAILABLE', `The variable ${variable.toUpperCase()} is not a URL.`);
  return url;
}

/** A service's connections, opened on first use. */
export class Pools {
  /**
   * Requests queue here until their timeout. This queue is fair to callers, while undici's is first come, first served.
   */
  readonly turns = new FairQueue(MAX_CONNECTIONS, Infinity, 'requests');
  #tls: TlsSettings | undefined;
  #own: Dispatcher | undefined;
  #foreign: Dispatcher | undefined;

  /** For the configured origin and its token endpoint. */
  get own(): Dispatcher {
    this.#own ??= createDispatcher(this.#tls);
    return this.#own;
  }

  /** For redirects to other origins. These connections omit the client certificate, because it is a credential. */
  get foreign(): Dispatcher {
    const ca = this.#tls?.ca;
    this.#foreign ??= createDispatcher(ca ? { ca: [ca, ...rootCertificates].join('\n') } : undefined);
    return this.#foreign;
  }

  /** Switches to new TLS settings. Requests in flight finish on their existing connections. */
  use(tls: TlsSettings | undefined): void {
    if (JSON.stringify(tls) === JSON.stringify(this.#tls)) return;
    for (const dispatcher of [this.#own, this.#foreign]) dispatcher?.close(() => {});
    this.#own = this.#foreign = undefined;
    this.#tls = tls;
  }

  async destroy(): Promise<void> {
    await Promise.all([this.#own?.destroy(), this.#foreign?.destroy()]);
  }
}
