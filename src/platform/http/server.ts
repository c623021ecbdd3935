import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf } from '../../core/errors.js';
import { countConnection, waitForLastReads } from './connection.js';

/**
 * With Node's default of 511, one caller's burst of connections would cost others a second for each dropped attempt.
 */
const BACKLOG = 8192;

export interface Listening {
  /** Where this machine reaches the gateway, such as `http://127.0.0.1:3000`. */
  readonly url: string;
  readonly port: number;
  readonly server: Server;
  /** @internal */
  close(): Promise<void>;
}

export async function listen(handler: RequestListener, host: string, port: number): Promise<Listening> {
  const server = createServer(
    // Keep-alive outlasts the 60 s of common load balancers, so they never reuse a connection that is closing.
    { keepAliveTimeout: 65_000, headersTimeout: 10_000, connectionsCheckingInterval: 1000 },
    handler,
  );
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  server.on('connection', countConnection);
  try {
    await once(server.listen({ port, host, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    const taken = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const reason = taken ? 'the port is in use. Choose another with --port.' : messageOf(cause);
    throw new Error(`Can't listen on ${host}:${port}: ${reason}`, { cause });
  }
  const bound = server.address() as AddressInfo;
  const address = ['0.0.0.0', '::'].includes(bound.address) ? '127.0.0.1' : bound.address;
  return {
    url: `http://${address.includes(':') ? `[${address}]` : address}:${bound.port}`,
    port: bound.port,
    server,
    close: () => closeServer(server, sockets),
  };
}

/** Call once every request has been answered. */
async function closeServer(server: Server, sockets: ReadonlySet<Socket>): Promise<void> {
  // `close` treats a connection as idle once its response is written, and would drop the bytes not yet sent.
  await waitForLastReads(() => [...sockets]);
  await new Promise((resolve) => server.close(resolve).closeAllConnections());
}
