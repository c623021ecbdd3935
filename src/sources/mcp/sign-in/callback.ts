import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../../core/errors.js';

/** Where the browser returns to after a sign-in (RFC 8252, section 7.3). */
export interface Callback {
  readonly url: string;
  readonly state: string;
  /** The query of the first visit that brings `state` back. */
  readonly answer: Promise<URLSearchParams>;
  close(): void;
}

export async function listenForCallback(port = 0, host = '127.0.0.1'): Promise<Callback> {
  const state = randomBytes(32).toString('base64url');
  const server = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const url = URL.parse(request.url ?? '', 'http://127.0.0.1');
      const isOurs = url?.pathname === '/callback' && url.searchParams.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', 'cache-control': 'no-store' });
      if (isOurs)
        response.end('You can close this page. The terminal shows the result.', () => resolve(url.searchParams));
      else response.end('This is not the sign-in that Toolyard is waiting for.');
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((thrown) => {
    throw new Error(`Can't wait for the browser: ${messageOf(thrown)}. Free that port, or change \`callbackPort\`.`);
  });
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}/callback`,
    state,
    answer,
    close: () => server.close().closeAllConnections(),
  };
}
