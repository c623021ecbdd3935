// HTTP by hand, since a well-made client would never do half of what the soak does.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { keyOf } from './stage.mjs';

/** One caller's connections to the gateway. */
export class Wire {
  // With a timeout of its own, an agent drops an idle connection before the server does.
  #agent = new Agent({ keepAlive: true, maxFreeSockets: 2, timeout: 60_000 });

  constructor(url, caller) {
    this.url = url;
    this.caller = caller;
  }

  /** A request whose body is yet to be written. */
  begin(method, path, { headers, signal } = {}) {
    const allHeaders = { authorization: `Bearer ${keyOf(this.caller)}`, ...headers };
    return request(this.url + path, { method, headers: allHeaders, signal, agent: this.#agent }).on('error', () => {});
  }

  /** Resolves to the response, unread. */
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
export const newMark = ({ caller }) => `mark-${caller}-${++marks}.`;

/** Nothing that a call hears may hold another call's mark. */
export function checkMarks(text, mark) {
  for (const [found] of text.matchAll(/mark-\w+-\d+\./g)) assert.equal(found, mark, "A call got another's mark.");
}
