import type { Redactor } from '../../core/redaction/redactor.js';
import { reasonOf, type VaultApi, type VaultReply } from './api.js';
import type { AppRole } from './settings.js';

const RETRY_RENEWAL_MS = 2000;
const LONGEST_RENEWAL_GAP_MS = 86_400_000;
/** Vault locks out a role whose logins keep failing, and a secret ID may have few uses. */
const LOGIN_PAUSE_MS = 1000;

interface Lease {
  readonly client_token: string;
  /** In seconds. 0 means that the token never expires. */
  readonly lease_duration: number;
  readonly renewable: boolean;
}

/** Sends requests with a Vault token and renews it. With AppRole, it logs in again when renewal is not possible. */
export class VaultSession {
  #token: Promise<string> | undefined;
  #issued: Lease | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(
    private readonly api: VaultApi,
    private readonly credential: string | AppRole,
    private readonly redactor: Redactor,
  ) {
    redactor.add(typeof credential === 'string' ? credential : credential.secretId);
    if (typeof credential !== 'string') return;
    this.#token = Promise.resolve(credential);
    void this.#renew(credential);
  }

  /** Resolves with a 403 only if a policy denies the path. Rejects if the token is invalid. */
  async get(path: string): Promise<VaultReply> {
    const held = this.#currentToken();
    const reply = await this.api.send(path, await held);
    if (reply.status !== 403 || (await this.#isValid(await held, reply))) return reply;
    if (typeof this.credential === 'string') {
      throw new Error(`Vault refuses the token (${reasonOf(reply)}). Set a valid \`vault.token\` or VAULT_TOKEN.`);
    }
    if (this.#token === held) this.#token = undefined;
    return this.api.send(path, await this.#currentToken());
  }

  close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#renewal);
    return this.api.close();
  }

  /** Only recent versions of Vault say whether a 403 is about the token or a policy. */
  async #isValid(token: string, refusal: VaultReply): Promise<boolean> {
    if (reasonOf(refusal).includes('invalid token')) return false;
    return (await this.api.send('auth/token/lookup-self', token)).status === 200;
  }

  #currentToken(): Promise<string> {
    this.#token ??= this.#logIn(this.credential as AppRole).catch((failure) => {
      this.#later(LOGIN_PAUSE_MS, () => this.#dropToken());
      throw failure;
    });
    return this.#token;
  }

  async #logIn({ roleId, secretId, mount = 'approle' }: AppRole): Promise<string> {
    clearTimeout(this.#renewal);
    const path = `auth/${mount.replace(/^\/?(auth\/)?|\/$/g, '')}/login`;
    const reply = await this.api.send(path, undefined, { role_id: roleId, secret_id: secretId });
    const lease = reply.body.auth as Lease | undefined;
    if (!lease) throw new Error(`Vault refuses the AppRole login (${reasonOf(reply)}). Check \`vault.approle\`.`);
    if (this.#issued) this.redactor.release(this.#issued.client_token);
    this.redactor.hold(lease.client_token);
    this.#issued = lease;
    this.#keepAlive(lease.client_token, lease);
    return lease.client_token;
  }

  #keepAlive(token: string, { lease_duration: seconds, renewable }: Lease): void {
    if (!(seconds > 0)) return;
    // A lease that is shorter than the login's means that the token has reached its maximum TTL.
    const isLast = !renewable || seconds < (this.#issued?.lease_duration ?? 0);
    this.#later(Math.min(seconds * 500, LONGEST_RENEWAL_GAP_MS), () =>
      isLast ? this.#dropToken() : void this.#renew(token),
    );
  }

  async #renew(token: string): Promise<void> {
    const held = this.#token;
    const reply = await this.api.send('auth/token/renew-self', token, {}).catch(() => undefined);
    if (this.#token !== held) return;
    if (!reply) this.#later(RETRY_RENEWAL_MS, () => void this.#renew(token));
    else if (reply.body.auth) this.#keepAlive(token, reply.body.auth as Lease);
    else this.#dropToken();
  }

  /** With AppRole, makes the next request log in again. A configured token can't be replaced, so it is kept. */
  #dropToken(): void {
    if (typeof this.credential !== 'string') this.#token = undefined;
  }

  #later(delayMs: number, action: () => void): void {
    clearTimeout(this.#renewal);
    if (!this.#closed) this.#renewal = setTimeout(action, delayMs).unref();
  }
}
