// A raw HTTP client. The soak stalls and drops connections in ways that a normal client does not allow.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { signIn } from '../lib/account.mjs';
import { keyOf } from './stage.mjs';

/** One caller's connections to the gateway. */
export class Wire {
  // The timeout makes the agent close an idle connection before the server does, so that no request meets a reset.
  #agent = new Agent({ keepAlive: true, maxFreeSockets: 2, timeout: 60_000 });
  #accountPage;

  constructor(url, caller) {
    this.url = url;
    this.caller = caller;
  }

  /** Signs in to /account on first use. */
  accountPage() {
    this.#accountPage ??= signIn(this.url, keyOf(this.caller));
    return this.#accountPage;
  }

  /** Starts a request, and leaves its body for the caller to write. */
  begin(method, path, { headers, signal } = {}) {
    const allHeaders = { authorization: `Bearer ${keyOf(this.caller)}`, ...headers };
    return request(this.url + path, { method, headers: allHeaders, signal, agent: this.#agent }).on('error', () => {});
  }

  /** Resolves to the response before its body is read. */
  async send(method, path, body, options) {
    const [response] = await once(this.begin(method, path, options).end(JSON.stringify(body)), 'response');
    return response;
  }

  async json(method, path, body, options) {
    return json(await this.send(method, path, body, options));
  }
}

/** The JSON-RPC messages of a response, whether it is plain or an event stream. */
export async function* messagesOf(response) {
  if (response.headers['content-type'] !== 'text/event-stream') return yield await json(response);
  let unread = '';
  for await (const text of response.setEncoding('utf8')) {
    const lines = (unread + text).split('\n');
    unread = lines.pop();
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6));
  }
}

let marks = 0;
/** A mark is a unique string that a call sends and that its response must contain. */
export const newMark = ({ caller }) => `mark-${caller}-${++marks}.`;

/** `tools.call` carries the mark in the arguments that it passes on. */
export const markOf = (input) => (input.arguments ?? input).mark;

/** Fails if a message contains the mark of a different call. */
export function checkMarks(text, mark) {
  for (const [found] of text.matchAll(/mark-\w+-\d+\./g)) assert.equal(found, mark, "A call got another's mark.");
}
