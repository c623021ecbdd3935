// An outbound client, and loopback servers for it to call. All are closed when the test ends.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { Redactor } from '../../src/core/redaction/redactor.js';
import { ServiceClient } from '../../src/platform/http-client/client.js';

export const KEY = 'sk-live/4f9c+2b7e81d0a6';
export const GET = { method: 'GET', path: '/' };

/** Resolves to the server's `host:port`. */
export async function listenOnLoopback(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** `answer(request, number, response)` returns `[status, headers, body]`, or nothing if it responds by itself. */
export async function startService(answer = () => [200], server = createServer()) {
  const seen = [];
  server.on('request', async (request, response) => {
    const { method, url, headers, socket } = request;
    const entry = { method, url, headers, socket, body: await buffer(request) };
    const reply = answer(entry, seen.push(entry), response);
    if (Array.isArray(reply)) response.writeHead(reply[0], reply[1]).end(reply[2]);
  });
  return {
    url: `${'setSecureContext' in server ? 'https' : 'http'}://${await listenOnLoopback(server)}`,
    seen,
    server,
  };
}

/** `service.current` holds the settings, for a test to replace. */
export function clientFor(settings) {
  const service = {
    name: 'crm',
    redactor: new Redactor(),
    current: settings,
    settings: () => service.current,
    refresh: vi.fn(async () => {}),
  };
  const client = new ServiceClient(service);
  onTestFinished(() => client.close());
  return { client, service };
}

export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('The request did not fail.')),
    (error) => error,
  );
}
