import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/access/principal.js';
import { CATALOGUE, callerId } from '../../core/access/principal.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { partsOfCredential } from '../../core/redaction/credentials.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { CallerLogin, CallerLogins } from '../accounts/account.js';
import { accountKindOf, type Fillable, fillPlaceholders } from '../config/placeholders.js';
import type { SecretReference } from '../config/references.js';
import type { CallerCredentials } from '../plugin.js';
import { type Vault, valueIn } from './vault.js';

/** Keys that are stored beside a password but are not secret. Redacting their values would damage results. */
const PLAIN_KEY = /(?:^|[_-])(?:user|username|name|login|email|id|url)$/i;

/** One caller's credentials for one source. */
export class PersonalCredentials implements CallerCredentials {
  readonly #id: string;
  readonly #paths = new Set<string>();
  #last: object | undefined;
  missing: string | undefined;
  login: CallerLogin | undefined;

  constructor(
    private readonly source: string,
    private readonly principal: Principal,
    private readonly vault: () => Vault,
    private readonly redactor: Redactor,
    private readonly logins?: CallerLogins,
  ) {
    this.#id = callerId(principal);
  }

  async fill<Settings extends Fillable>(settings: Settings): Promise<Settings> {
    if (this.principal.via === 'anonymous') {
      throw new ToolError('UNAUTHENTICATED', `"${this.source}" uses each caller's own credentials, so sign in first.`);
    }
    this.missing = undefined;
    const kind = accountKindOf(settings);
    const login = kind && this.principal !== CATALOGUE ? await this.#requireLogin() : undefined;
    this.login = login;
    const token = login?.token.value;
    const { apiKey, headers, env } = settings;
    const withSecrets = {
      ...settings,
      ...(apiKey && { apiKey: await this.#fillText('apiKey', apiKey, token) }),
      ...(headers && { headers: await this.#fillAll(headers, token) }),
      ...(env && { env: await this.#fillAll(env, token) }),
    };
    const filled = kind === 'oauth' ? signedIn(withSecrets, token) : withSecrets;
    if (!isDeepStrictEqual(filled, this.#last)) this.#last = filled;
    return this.#last as Settings;
  }

  async refresh(): Promise<void> {
    await Promise.allSettled([
      this.login && this.logins?.require(this.principal, this.login.token.value),
      ...[...this.#paths].map((path) => this.vault().readPersonal(path, { isSuspect: true })),
    ]);
  }

  #requireLogin(): Promise<CallerLogin> {
    if (this.logins) return this.logins.require(this.principal);
    throw new ToolError(
      'UNAVAILABLE',
      `"${this.source}" uses each caller's own account, but offers no way to connect one.`,
    );
  }

  async #fillAll(texts: Readonly<Record<string, string>>, token?: string): Promise<Record<string, string>> {
    const entries = Object.entries(texts).map(async ([name, text]) => [name, await this.#fillText(name, text, token)]);
    return Object.fromEntries((await Promise.all(entries)).filter(([, text]) => text !== undefined));
  }

  async #fillText(name: string, text: string, token?: string): Promise<string | undefined> {
    try {
      return await fillPlaceholders(text, { id: this.#id, token }, (secret) => this.#read(name, secret));
    } catch (failure) {
      const reason = messageOf(failure);
      if (this.principal !== CATALOGUE) {
        throw new ToolError('UNAVAILABLE', `"${this.source}" needs your own credentials. ${reason}`);
      }
      // Listing goes ahead without the value, because many servers list their tools without credentials.
      this.missing = reason;
      return undefined;
    }
  }

  async #read(name: string, reference: SecretReference): Promise<string> {
    this.#paths.add(reference.path);
    const value = valueIn(await this.vault().readPersonal(reference.path), reference);
    // An empty value could make the call fall back to the source's shared credential.
    if (!value.trim()) throw new Error(`The key "${reference.key}" of the secret ${reference.path} is empty.`);
    if (!PLAIN_KEY.test(reference.key)) {
      this.redactor.addCarrier(name);
      this.redactor.add(...partsOfCredential(name, value));
    }
    return value;
  }
}

/** The caller's token takes the place of any shared key, so that no call runs as someone else. */
function signedIn(settings: Fillable, token: string | undefined): object {
  const headers = Object.entries(settings.headers ?? {}).filter(([name]) => name.toLowerCase() !== 'authorization');
  const oauth = { ...settings.oauth, perCaller: false };
  if (!token) return { ...settings, oauth };
  headers.push(['authorization', `Bearer ${token}`]);
  return { ...settings, oauth, apiKey: token, auth: { type: 'bearer' }, headers: Object.fromEntries(headers) };
}
