import type { Awaitable } from '../../../core/definitions.js';
import { messageOf, ToolError } from '../../../core/errors.js';
import type { Redactor } from '../../../core/redaction/redactor.js';
import { type ProtectedServer, StoredLogin } from '../../../platform/accounts/stored-login.js';
import { type AccessToken, TokenCache } from '../../../platform/http-client/token-cache.js';
import { shellQuote } from '../../../platform/shell.js';
import type { Store } from '../../../platform/store/store.js';

/** One MCP server's access token. Nothing is fetched or read until the server has asked for one. */
export class UpstreamTokens extends TokenCache {
  protected override readonly polls = true;
  #challenge: string | undefined;

  constructor(
    private readonly server: ProtectedServer,
    redactor: Redactor,
    private readonly store: () => Store,
  ) {
    super(redactor);
  }

  current(): Awaitable<string | undefined> {
    return this.token && this.get();
  }

  /** Called after a 401. Resolves once there is a token to retry with. */
  async replace(challenge: string | undefined): Promise<void> {
    this.#challenge = challenge;
    await this.renewal;
    this.discard(this.token?.value);
    await this.renew();
  }

  protected async fetch(refused: string | undefined): Promise<AccessToken> {
    const isGood = (token: AccessToken): boolean => token.value !== refused && Date.now() < token.renewAt;
    const byClient = this.server.oauth?.grant === 'client_credentials';
    try {
      const token = await (byClient ? this.#fromClientCredentials(isGood) : this.#fromLogin(isGood, refused));
      // Requests sent with the old token may still get a 401, which must not invalidate the new token.
      if (token.value !== this.token?.value) this.pauseDiscarding();
      return token;
    } catch (thrown) {
      if (thrown instanceof ToolError) throw thrown;
      const advice = byClient ? 'Check its `oauth` settings.' : 'Toolyard retries on the next call.';
      const reason = this.redactor.text(messageOf(thrown)).slice(0, 300).replace(/\.$/, '');
      throw new ToolError('UNAVAILABLE', `Signing in to "${this.server.name}" failed: ${reason}. ${advice}`);
    }
  }

  async #fromClientCredentials(isGood: (token: AccessToken) => boolean): Promise<AccessToken> {
    if (this.token && isGood(this.token)) return this.token;
    return (await import('../../../platform/accounts/authorization-server.js')).grantByClientCredentials(
      this.server,
      this.#challenge,
    );
  }

  async #fromLogin(isGood: (token: AccessToken) => boolean, refused?: string): Promise<AccessToken> {
    const stored = new StoredLogin(this.store(), this.server);
    const login = await stored.read();
    this.hide(login?.refreshToken);
    this.hide(login?.client.client_secret);
    if (login && isGood(login.token)) return login.token;
    if (login?.refreshToken) {
      const { refresh } = await import('../../../platform/accounts/authorization-server.js');
      const fresh = await stored.renew(login, () => refresh(this.server, login));
      if (fresh && fresh.token.value !== login.token.value) return fresh.token;
    }
    if (login && login.token.value !== refused && Date.now() < login.token.expiresAt) return login.token;
    // The user has logged out, so drop the cached token even if it hasn't expired.
    if (!login) this.token = undefined;
    const { name } = this.server;
    const state = login ? `The login to "${name}" has ended` : `"${name}" wants a sign-in`;
    throw new ToolError(
      'UNAVAILABLE',
      `${state}. Run \`toolyard login ${shellQuote(name)}\`, or put a key in its \`headers\`.`,
    );
  }
}
