// Serves a gateway's tools over WebSocket. main.mjs says how to run it.
//   → { "id": 1, "method": "list" }
//   → { "id": 2, "method": "call", "name": "people.greet", "input": { "name": "Ada" } }
//   ← { "id": 2, "success": true, "data": …, "metadata": … }
import { setMaxListeners } from 'node:events';
import { WebSocketServer } from 'ws';

const MAX_MESSAGE_BYTES = 1024 * 1024;
const MAX_CALLS_AT_ONCE = 100;

/** Handles the upgrade requests of `server`. Returns a function that disconnects every client. */
export function serveWebSocket(gateway, server) {
  const sockets = new WebSocketServer({
    server,
    maxPayload: MAX_MESSAGE_BYTES,
    // This also checks `Origin`, which matters here: any web page may open a WebSocket to any address.
    verifyClient: ({ req }, done) =>
      gateway.authenticate(req.headers).then(
        () => done(true),
        ({ code }) => done(false, code === 'UNAUTHENTICATED' ? 401 : 403),
      ),
  });
  sockets.on('connection', (socket, { headers }) => converse(gateway, headers, socket));
  return () => {
    sockets.close();
    for (const socket of sockets.clients) socket.close(1001);
  };
}

function converse(gateway, headers, socket) {
  const left = new AbortController();
  setMaxListeners(MAX_CALLS_AT_ONCE, left.signal);
  for (const event of ['close', 'error']) socket.on(event, () => left.abort());

  let unanswered = 0;
  socket.on('message', async (text) => {
    if (++unanswered > MAX_CALLS_AT_ONCE) return socket.close(1008, 'Too many calls at once.');
    // Authenticate each message, because a key can be revoked or a token can expire while the socket is open.
    const principal = await gateway.authenticate(headers).catch(() => undefined);
    if (!principal) return socket.close(1008, 'Sign in again.');
    let reply;
    try {
      const message = JSON.parse(text);
      reply = JSON.stringify({ id: message.id, ...(await answer(gateway, principal, message, left.signal)) });
    } catch (error) {
      reply = JSON.stringify(invalid(error.message));
    }
    socket.send(reply, () => unanswered--);
  });
}

function answer(gateway, principal, { method, name, input }, signal) {
  if (method === 'call' && typeof name === 'string') return gateway.call(principal, name, input, { signal });
  if (method !== 'list') return invalid('Send the method "list", or "call" with a name.');
  return { success: true, data: gateway.list(principal).map(({ name, description }) => ({ name, description })) };
}

function invalid(message) {
  return { success: false, error: { code: 'INVALID_INPUT', message } };
}
