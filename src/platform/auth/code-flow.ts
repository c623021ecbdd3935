// Signs a person in at the OpenID provider: the authorization code flow, with PKCE.
import { hash } from 'node:crypto';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { discover, fetchJson, PROVIDER_TIMES } from './provider.js';
import { RecentCopy } from './recent-copy.js';
import { isTrustedUrl, type OidcSettings } from './settings.js';

export interface Attempt {
  readonly state: string;
  readonly verifier: string;
  readonly redirectUri: string;
  /** The MCP endpoint's URL. A token for it gives the person the same identity and roles as in their MCP client. */
  readonly resource: string;
}

export class CodeFlow {
  readonly #metadata = new RecentCopy(
    "The sign-in provider's addresses",
    () => discover(this.settings.issuer),
    PROVIDER_TIMES,
  );

  constructor(
    readonly settings: OidcSettings,
    private readonly log: Logger,
  ) {}

  /** Returns the provider's URL to redirect the browser to. */
  async begin({ state, verifier, redirectUri, resource }: Attempt): Promise<string> {
    const { clientId = '', scopes } = this.settings;
    const url = new URL(await this.#logged(this.#endpoint('authorization_endpoint')));
    const query = {
      response_type: 'code',
      client_id: clientId,
      redirect_uri: redirectUri,
      scope: [...new Set(['openid', ...scopes])].filter((scope) => scope !== 'offline_access').join(' '),
      resource,
      state,
      code_challenge: hash('sha256', verifier, 'base64url'),
      code_challenge_method: 'S256',
    };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return url.href;
  }

  /**
   * Exchanges the callback's code for an access token. The caller must check `state` first, and verify the token after.
   */
  finish(attempt: Attempt, answer: URLSearchParams): Promise<string> {
    const { issuer } = this.settings;
    if ((answer.get('iss') ?? issuer) !== issuer)
      throw new ToolError('REFUSED', 'This answer is from another provider.');
    const code = answer.get('code');
    if (code) return this.#logged(this.#exchange(code, attempt));
    const reason = answer.get('error_description') ?? answer.get('error') ?? 'It gave no code.';
    throw new ToolError('REFUSED', `The provider did not sign you in: ${reason}`);
  }

  async #exchange(code: string, { verifier, redirectUri, resource }: Attempt): Promise<string> {
    const { clientId = '', clientSecret } = this.settings;
    const endpoint = await this.#endpoint('token_endpoint');
    const methods = this.#metadata.current()?.token_endpoint_auth_methods_supported;
    const basic =
      clientSecret && methods?.includes('client_secret_basic') !== false
        ? `Basic ${btoa([clientId, clientSecret].map(encodeURIComponent).join(':'))}`
        : undefined;
    const form = new URLSearchParams({
      grant_type: 'authorization_code',
      code,
      code_verifier: verifier,
      redirect_uri: redirectUri,
      resource,
      ...(!basic && { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) }),
    });
    const { access_token: token } = await fetchJson<{ access_token?: unknown }>(endpoint, form, basic);
    if (typeof token === 'string' && token.includes('.')) return token;
    throw new Error('it gave no access token that is a JWT');
  }

  async #endpoint(name: 'authorization_endpoint' | 'token_endpoint'): Promise<string> {
    const url = (this.#metadata.current() ?? (await this.#metadata.next()))[name];
    if (url && isTrustedUrl(url)) return url;
    throw new Error(`its metadata has no HTTPS \`${name}\``);
  }

  /** Only the log gets the cause, because it may name internal hosts and the person is not authenticated yet. */
  #logged<T>(step: Promise<T>): Promise<T> {
    return step.catch((failure) => {
      this.log.error(`A sign-in at ${this.settings.issuer} failed: ${messageOf(failure)}`);
      throw new ToolError('UPSTREAM_ERROR', "The sign-in at the provider failed. The gateway's log has the cause.");
    });
  }
}
