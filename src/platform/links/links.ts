import { createHmac, timingSafeEqual } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import type { Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import type { Authenticator } from '../auth/authenticator.js';
import type { Key } from '../auth/key-ring.js';
import { shellQuote } from '../shell.js';
import type { Store } from '../store/store.js';
import { sharedSecret } from '../store/store.js';
import type { Download, Link } from './download.js';
import type { LocalCopies } from './local-copies.js';

const LINK_MINUTES = 15;

export type Keys = Pick<Authenticator, 'keyOf'>;

/** Creates download links. A signed link replaces the caller's key for one path and a short time. */
export class Links {
  #key: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly copies: LocalCopies,
    private readonly publicUrl: () => string | undefined,
    private readonly keys?: Keys,
  ) {}

  async to(download: Download, call: Call): Promise<Link> {
    const { principal } = call;
    const base = principal.via === 'local' ? undefined : (this.publicUrl() ?? call.caller.gatewayUrl?.());
    if (base === undefined) {
      const file = await this.copies.write(download);
      return { uri: pathToFileURL(file).href, savedAs: file };
    }
    const query = principal.via === 'anonymous' ? '' : `?signature=${await this.#sign(download.path, principal)}`;
    const uri = base + download.path + query;
    const savedAs = `.agents/${download.fileName}`;
    return { uri, savedAs, command: `curl --create-dirs -o ${shellQuote(savedAs)} ${shellQuote(uri)}` };
  }

  /** Verifies a link's signature, and returns the caller that the link was issued to. */
  async holderOf(path: string, signature: string, usedAt: number): Promise<Principal> {
    const [claim = '', given = ''] = signature.split('.');
    const [expected, actual] = [Buffer.from(await this.#hmac(path, claim)), Buffer.from(given)];
    if (expected.length !== actual.length || !timingSafeEqual(expected, actual)) {
      throw new ToolError('UNAUTHENTICATED', "This link's signature is not valid.");
    }
    const [expiresAt, via, id, roles, mark] = JSON.parse(Buffer.from(claim, 'base64url').toString());
    if (usedAt > expiresAt) {
      throw new ToolError('UNAUTHENTICATED', `This link expired after ${LINK_MINUTES} minutes. Ask for a new one.`);
    }
    if (via !== 'key') return { via, id, roles };
    const key = await this.keys?.keyOf({ via, id, roles });
    if (key && mark === (await this.#markOf(key))) return key.principal;
    throw new ToolError('UNAUTHENTICATED', 'The key that this link was given to no longer works.');
  }

  /** Binds a link to an API key, without revealing anything that would help to guess the key. */
  #markOf({ digest }: Key): Promise<string> {
    return this.#hmac('key', digest);
  }

  async #sign(path: string, principal: Principal): Promise<string> {
    const { via, id, roles } = principal;
    const key = via === 'key' ? await this.keys?.keyOf(principal) : undefined;
    const mark = key && (await this.#markOf(key));
    const claim = Buffer.from(JSON.stringify([Date.now() + LINK_MINUTES * 60_000, via, id, roles, mark])).toString(
      'base64url',
    );
    return `${claim}.${await this.#hmac(path, claim)}`;
  }

  async #hmac(path: string, claim: string): Promise<string> {
    this.#key ??= await sharedSecret(this.store, 'links');
    return createHmac('sha256', this.#key).update(`${claim}\n${path}`).digest('base64url');
  }
}
