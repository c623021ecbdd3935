import type { Dispatcher } from 'undici';
import { within } from '../../core/async.js';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject, MAX_MESSAGE_BYTES, parseJson } from '../../core/json.js';
import { readBounded } from '../http-client/body.js';

const TIMEOUT_MS = 5000;
const MAX_REDIRECTS = 2;

export interface VaultReply {
  readonly status: number;
  readonly body: JsonObject;
}

/** A client for Vault's HTTP API. A request rejects unless Vault itself answers with 200, 400, 403 or 404. */
export class VaultApi {
  constructor(
    private readonly address: URL,
    private readonly namespace: string | undefined,
    private readonly dispatcher: Dispatcher,
  ) {}

  /** Sends a POST if there is a `body`, and a GET otherwise. */
  async send(path: string, token?: string, body?: JsonObject): Promise<VaultReply> {
    const url = new URL(this.address);
    url.pathname = `${url.pathname.replace(/\/+$/, '')}/v1/${path.split('/').map(encodeURIComponent).join('/')}`;
    const request = {
      method: body ? 'POST' : 'GET',
      // A Vault proxy may require `x-vault-request`.
      headers: { 'x-vault-request': 'true', 'x-vault-token': token, 'x-vault-namespace': this.namespace },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    // The abort signal doesn't interrupt a pending connection, so `within` enforces the timeout too.
    const reply = await within(TIMEOUT_MS, this.#follow(url, request)).catch((cause) => {
      if (!request.signal.aborted) throw this.#unavailable(messageOf(cause));
    });
    if (!reply) throw this.#unavailable(`no answer in ${TIMEOUT_MS / 1000} s`);
    if (![200, 400, 403, 404].includes(reply.status)) throw this.#unavailable(reasonOf(reply));
    return reply;
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  /** Follows redirects, because a standby node redirects to the active node. */
  async #follow(url: URL, request: Omit<Dispatcher.RequestOptions, 'path'>, redirects = 0): Promise<VaultReply> {
    const response = await this.dispatcher.request({ ...request, origin: url.origin, path: url.pathname });
    const { statusCode: status, headers } = response;
    if (status !== 307 || typeof headers.location !== 'string') return { status, body: await readBody(response) };

    await response.body.dump();
    const next = new URL(headers.location, url);
    if (redirects === MAX_REDIRECTS) throw new Error('too many redirects');
    if (url.protocol === 'https:' && next.protocol !== 'https:') throw new Error('it redirects from HTTPS to HTTP');
    return this.#follow(next, request, redirects + 1);
  }

  #unavailable(reason: string): Error {
    return new Error(
      `Vault at ${this.address.origin} is unavailable (${reason}). Check that it runs, unsealed, at that address.`,
    );
  }
}

export function reasonOf({ status, body: { errors } }: VaultReply): string {
  const text = Array.isArray(errors) ? errors.join('; ').replace(/\s+/g, ' ').trim().slice(0, 200) : '';
  return text ? `${status}: ${text}` : `status ${status}`;
}

/** Rejects a body that is not from Vault, so that a proxy's 404 is not mistaken for a deleted secret. */
async function readBody({ statusCode, body }: Dispatcher.ResponseData): Promise<JsonObject> {
  const bytes = await readBounded(body, MAX_MESSAGE_BYTES);
  try {
    const parsed = parseJson(bytes);
    if (isObject(parsed) && ('errors' in parsed || 'request_id' in parsed)) return parsed;
  } catch {
    // The parser's message would quote the text, which may hold a secret.
  }
  throw new Error(`status ${statusCode}, and the answer is not Vault's`);
}
