import type { FetchLike } from '@modelcontextprotocol/client';
import { fetch, type RequestInit } from 'undici';
import { messageOf } from '../../../core/errors.js';
import { Pools } from '../../../platform/http-client/pools.js';
import { readBounded } from '../../../platform/http-client/read-bounded.js';
import type { TlsSettings } from '../../../platform/http-client/settings.js';

const REQUEST_TIMEOUT_MS = 15_000;
const MAX_ANSWER_BYTES = 1024 * 1024;

/** For the few requests of a sign-in. Only the server's own origin sees its client certificate. */
export function signInFetch(serverUrl: string, tls: TlsSettings | undefined): FetchLike {
  return async (address, init) => {
    const { origin } = new URL(address);
    const pools = new Pools();
    pools.use(tls);
    try {
      const dispatcher = origin === new URL(serverUrl).origin ? pools.own : pools.foreign;
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const { status, headers, body } = await fetch(address, { ...(init as RequestInit), dispatcher, signal });
      const isStream = headers.get('content-type')?.startsWith('text/event-stream');
      return new Response(body && !isStream ? (await readBounded(body, MAX_ANSWER_BYTES)).toString() : null, {
        status,
        headers: [...headers],
      });
    } catch (thrown) {
      throw new Error(`${origin} can't be reached: ${messageOf((thrown as Error).cause ?? thrown)}`);
    } finally {
      await pools.destroy();
    }
  };
}
