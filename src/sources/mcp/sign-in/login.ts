import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { failWith, within } from '../../../core/async.js';
import { messageOf } from '../../../core/errors.js';
import { discover } from '../../../platform/accounts/authorization-server.js';
import { beginSignIn, clientAt, finishSignIn, revoke } from '../../../platform/accounts/sign-in.js';
import { StoredLogin } from '../../../platform/accounts/stored-login.js';
import type { Store } from '../../../platform/store/store.js';
import { addressOf } from '../http-target.js';
import type { McpServerSettings } from '../plugin.js';
import { challengeOf } from './challenge.js';

const BROWSER_WAIT_MS = 300_000;

/** The browser flow. `show` gets the page that the user has to visit. Resolves once the login is stored. */
export async function logIn(
  name: string,
  settings: McpServerSettings,
  store: Store,
  show: (page: string) => void,
): Promise<void> {
  const { tls, oauth } = settings;
  if (!settings.url) throw new Error(`"${name}" is a program, which has no login. Give it its keys in \`env\`.`);
  if (oauth?.grant === 'client_credentials') throw new Error(`"${name}" signs in by itself, with client credentials.`);
  if (oauth?.perCaller)
    throw new Error(`Each caller signs in to "${name}" as themselves, on the gateway's /account page.`);
  const { url, headers } = addressOf(settings);
  if (headers.authorization && !oauth) throw new Error(`"${name}" has an Authorization header. Remove it to log in.`);
  const server = { name, url, tls, oauth };
  const stored = new StoredLogin(store, server);
  // Read the store first, so that a broken store fails before the user signs in.
  await stored.read();

  const authority = await discover(server, await challengeOf(server, headers));
  const callback = await listenForCallback(oauth?.callbackPort, oauth?.callbackHost);
  try {
    const client = await clientAt(authority, server, callback.url);
    const { url: page, attempt } = await beginSignIn(authority, server, client, callback.url, callback.state);
    show(page);
    const answer = await within(BROWSER_WAIT_MS, callback.answer, failWith('Nobody signed in within 5 minutes.'));
    await stored.save(await finishSignIn(authority, server, attempt, answer));
  } finally {
    callback.close();
  }
}

/** Where the browser returns to after a sign-in (RFC 8252, section 7.3). */
interface Callback {
  readonly url: string;
  readonly state: string;
  /** The query of the first visit that brings `state` back. */
  readonly answer: Promise<URLSearchParams>;
  close(): void;
}

async function listenForCallback(port = 0, host = '127.0.0.1'): Promise<Callback> {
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

/** Deletes a stored login. Returns whether the authorization server also revoked it. */
export async function logOut(name: string, settings: McpServerSettings, store: Store): Promise<boolean> {
  if (!settings.url) throw new Error(`"${name}" is a program, which has no login.`);
  const server = { name, url: addressOf(settings).url, tls: settings.tls, oauth: settings.oauth };
  const stored = new StoredLogin(store, server);
  const login = await stored.read();
  if (!login) throw new Error(`No login to "${name}" is stored.`);
  await stored.forget();
  return revoke(server, login).catch(() => false);
}
