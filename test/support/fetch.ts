import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { createGateway, ToolRegistry } from 'toolyard';
import { onTestFinished } from 'vitest';

/** A gateway that doesn't listen. `send` has the signature of the global `fetch`. */
export async function fetchGateway(definitions = [], options = {}) {
  const registry = new ToolRegistry().register(...definitions);
  const gateway = await createGateway({ registry, store: 'sqlite::memory:', auth: 'none', ...options });
  onTestFinished(() => gateway.close());
  const { fetch: unbound } = gateway;
  return { gateway, send: (url, init) => unbound(new Request(new URL(url, 'http://localhost'), init)) };
}

/** Starts a Hono server that ends with the test. Add routes to `app` before the first request. */
export async function startHono() {
  const app = new Hono();
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { app, url: `http://127.0.0.1:${server.address().port}` };
}
