import { concernsSignIn } from '../../core/redaction/credentials.js';
import { isPersonal } from '../config/placeholders.js';
import { USER_AGENT } from '../version.js';
import { credentialHeader } from './credentials.js';
import { ServiceError } from './errors.js';
import { type ServiceSettings, TIMEOUT_PRESETS } from './settings.js';
import type { HeaderMap } from './types.js';
import { type BaseUrl, parseBaseUrl } from './url.js';

export const COMMON_HEADERS: HeaderMap = {
  accept: 'application/json, */*;q=0.8',
  'accept-encoding': 'gzip, deflate, br',
  'user-agent': USER_AGENT,
};

/** These headers control routing and framing, so a tool's arguments may never set them. */
export const RESERVED_HEADER =
  /^(?:host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|proxy-.*)$/;

/** The base URL, headers and timeout, computed once from a service's settings. */
export class Profile {
  readonly base: BaseUrl;
  readonly timeoutMs: number;
  /** Two profiles have the same identity if their URL, headers and credentials are the same. */
  readonly identity: string;
  /** The settings have placeholders for a caller's credentials, which must be filled in before anything is sent. */
  readonly isPersonal: boolean;
  readonly #headers: Record<string, string> = { ...COMMON_HEADERS };
  readonly #credentialName: string | undefined;

  constructor(
    name: string,
    readonly settings: ServiceSettings,
  ) {
    const { auth, apiKey, baseUrl, headers = {}, tls } = settings;
    const url = URL.parse(baseUrl);
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new ServiceError('UNAVAILABLE', `The URL of "${name}" must start with http:// or https://.`);
    }
    if (auth?.type === 'query' && apiKey) url.searchParams.set(auth.name, apiKey.trim());
    for (const [header, value] of Object.entries(headers)) this.#headers[header.toLowerCase()] = value.trim();
    const credential = credentialHeader(settings);
    if (credential) this.#headers[credential[0]] = credential[1];

    this.#credentialName = credential?.[0];
    this.isPersonal = isPersonal(settings);
    this.base = parseBaseUrl(url);
    this.timeoutMs = settings.timeout ?? TIMEOUT_PRESETS.production;
    this.identity = JSON.stringify([url.href, this.#headers, auth, apiKey, tls]);
  }

  /** The configured headers with a request's own, which can't replace a credential. */
  headersWith(own: HeaderMap | undefined): HeaderMap {
    if (!own) return this.#headers;
    const headers = { ...this.#headers };
    for (const [key, value] of Object.entries(own)) {
      const name = key.toLowerCase();
      const configured = this.#headers[name];
      if (configured === undefined) {
        if (!RESERVED_HEADER.test(name)) headers[name] = value;
      } else if (name === 'cookie') headers[name] = withCookies(configured, value);
      else if (name !== this.#credentialName && !concernsSignIn(name) && !RESERVED_HEADER.test(name)) {
        headers[name] = value;
      }
    }
    return headers;
  }
}

function withCookies(configured: string, own: string): string {
  const nameOf = (cookie: string): string => cookie.replace(/=.*/, '').trim();
  const taken = configured.split(';').map(nameOf);
  return [configured, ...own.split(/; */).filter((cookie) => !taken.includes(nameOf(cookie)))].join('; ');
}
