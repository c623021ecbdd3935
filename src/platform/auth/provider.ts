// Checks a token's signature against the keys that its OpenID provider publishes. The only file that loads jose.
import type { JSONWebKeySet, JWTPayload, JWTVerifyGetKey } from 'jose';
import { JWKSNoMatchingKey, JWTExpired } from 'jose/errors';
import { createLocalJWKSet } from 'jose/jwks/local';
import { jwtVerify } from 'jose/jwt/verify';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { readBounded } from '../http-client/body.js';
import { createDispatcher } from '../http-client/dispatcher.js';
import { USER_AGENT } from '../version.js';
import { isIdToken } from './claims.js';
import { RecentCopy } from './recent-copy.js';
import { CLOCK_SKEW_SECONDS, isTrustedUrl, type OidcSettings } from './settings.js';

/** Public-key algorithms only: with a shared secret, whoever can check a token can forge one. */
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
export const PROVIDER_TIMES = { gapMs: 2000, refreshAfterMs: 5 * 60_000, trustForMs: 3_600_000 };
const FETCH_TIMEOUT_MS = 4000;
const MAX_DOCUMENT_BYTES = 1024 * 1024;

/** The fields that Toolyard uses from a provider's discovery document. */
interface ProviderMetadata {
  issuer?: string;
  jwks_uri?: string;
  authorization_endpoint?: string;
  token_endpoint?: string;
  token_endpoint_auth_methods_supported?: string[];
}

export class Provider {
  readonly #keys = new RecentCopy("The sign-in provider's keys", () => this.#fetchKeys(), PROVIDER_TIMES);

  constructor(
    private readonly settings: OidcSettings,
    private readonly log: Logger,
  ) {}

  /** Never rejects. A failure is logged, and the first request with a token retries. */
  async readKeys(): Promise<void> {
    await this.#keys.next().catch(() => {});
  }

  async verify(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    try {
      const checks = {
        issuer,
        audience,
        algorithms: ALGORITHMS,
        requiredClaims: ['exp'],
        clockTolerance: CLOCK_SKEW_SECONDS,
      };
      const { payload, protectedHeader } = await jwtVerify(token, this.#keyFor, checks);
      if (isIdToken(payload, protectedHeader.typ)) throw new Error('it is an ID token. Send the access token instead');
      return payload;
    } catch (failure) {
      if (failure instanceof ToolError) throw failure;
      const reason = failure instanceof JWTExpired ? 'it has expired' : messageOf(failure);
      throw new ToolError('UNAUTHENTICATED', `This token is not valid: ${reason}.`);
    }
  }

  readonly #keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      const known = await this.#keys.current()?.(header, token);
      if (known) return known;
    } catch (failure) {
      // The provider may have rotated its keys.
      if (!(failure instanceof JWKSNoMatchingKey)) throw failure;
    }
    return (await this.#keys.next())(header, token);
  };

  async #fetchKeys(): Promise<JWTVerifyGetKey> {
    const { issuer } = this.settings;
    try {
      const metadata = await discover(issuer);
      if (!metadata.jwks_uri || !isTrustedUrl(metadata.jwks_uri))
        throw new Error('its metadata has no HTTPS `jwks_uri`');
      return createLocalJWKSet(await fetchJson<JSONWebKeySet>(metadata.jwks_uri));
    } catch (failure) {
      this.log.error(`The keys of ${issuer} could not be read: ${messageOf(failure)}`);
      throw new ToolError('UNAVAILABLE', "The sign-in provider's keys could not be read. See the gateway's log.");
    }
  }
}

export async function discover(issuer: string): Promise<ProviderMetadata> {
  const metadata = await fetchJson<ProviderMetadata>(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  if (metadata.issuer !== issuer)
    throw new Error(`it calls itself ${metadata.issuer}, which \`issuer\` must match exactly`);
  return metadata;
}

/** Sends a GET to `url`, or a POST if there is a `form`. */
export async function fetchJson<T>(url: string, form?: URLSearchParams, authorization?: string): Promise<T> {
  const dispatcher = createDispatcher();
  try {
    const { origin, pathname, search } = new URL(url);
    const { statusCode, body } = await dispatcher.request({
      method: form ? 'POST' : 'GET',
      body: form?.toString(),
      origin,
      path: pathname + search,
      // Some providers' firewalls reject a request without a user agent.
      headers: {
        accept: 'application/json, */*',
        'user-agent': USER_AGENT,
        authorization,
        'content-type': form && 'application/x-www-form-urlencoded',
      },
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    });
    const text = new TextDecoder().decode(await readBounded(body, MAX_DOCUMENT_BYTES));
    if (statusCode !== 200) throw new Error(`${url} answered ${statusCode}${form ? `: ${text.slice(0, 300)}` : ''}`);
    return JSON.parse(text);
  } finally {
    await dispatcher.destroy();
  }
}
