import { parse, stringify } from './json';
import type { RunEvent } from './types';

/** The key includes the path, because gateways under different paths of one origin share the browser's storage. */
const KEY = `toolyard.key ${location.pathname}`;
/** Stored instead of a key while the console uses the account page's session. A real key never contains a space. */
export const BROWSER_SESSION = 'browser session';
const DEADLINE_MS = 30_000;

const storedKey = (): string | null => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
export const hasKey = (): boolean => storedKey() !== null;

/** Stores the key, by default for this tab only, and notifies the app with a `session` event. */
export function setKey(key: string, storage = sessionStorage): void {
  sessionStorage.removeItem(KEY);
  storage.setItem(KEY, key);
  dispatchEvent(new CustomEvent('session'));
}

function forgetKey(reason?: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  dispatchEvent(new CustomEvent('session', { detail: reason }));
}

export async function signOut(): Promise<void> {
  // The page's own referrer policy would omit the origin, which the gateway checks.
  await fetch('account/sign-out', { method: 'POST', referrerPolicy: 'same-origin', redirect: 'manual' }).finally(() =>
    forgetKey(),
  );
}

interface Options {
  body?: unknown;
  signal?: AbortSignal;
  key?: string;
}

async function send(
  path: string,
  { body, signal = AbortSignal.timeout(DEADLINE_MS), key }: Options,
): Promise<Response> {
  const bearer = key ?? storedKey();
  const headers = new Headers();
  if (bearer === BROWSER_SESSION) headers.set('toolyard-session', '1');
  else if (bearer) headers.set('authorization', `Bearer ${bearer}`);
  if (body) headers.set('content-type', 'application/json');
  const response = await fetch(`console/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers,
    body: body === undefined ? undefined : stringify(body),
    signal,
  }).catch(() => {
    throw new Error('The gateway does not answer. Check that it is running.');
  });
  if (response.ok) return response;
  const { status } = response;
  if (key && (status === 401 || status === 403)) throw new Error('That is not an admin’s key.');
  const answer = await response.json().catch(() => undefined);
  const message = answer?.error?.message ?? `The gateway answered with status ${status}.`;
  // A 403 on other routes may reject just one action. Every page polls the overview, so it detects a lost role.
  const isShutOut = status === 401 ? path !== 'session' : status === 403 && path === 'overview';
  // Another tab may have stored a newer key since this request was sent.
  if (isShutOut && bearer === storedKey()) forgetKey(`You were signed out. ${message}`);
  throw new Error(message);
}

export async function api<Data>(path: string, options: Options = {}): Promise<Data> {
  return parse<{ data: Data }>(await (await send(path, options)).text()).data;
}

/** Runs a tool and yields its events as they arrive. Aborting the signal cancels the call. */
export async function* run(name: string, input: unknown, signal: AbortSignal): AsyncGenerator<RunEvent> {
  const response = await send('run', { body: { name, input }, signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines.filter(Boolean)) {
      const event: RunEvent = parse(line);
      yield event;
      if (event.result) return;
    }
  }
  throw new Error('The connection ended before the result.');
}
