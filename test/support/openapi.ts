import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Redactor } from '../../src/core/redaction/redactor.js';
import { ToolRegistry } from '../../src/core/registry.js';
import { openOpenApi } from '../../src/sources/openapi/source.js';
import { makeProject } from './cli.js';

/** A server that records each request, and closes when the test ends. */
export async function startService(answer = (_request, response) => response.writeHead(204).end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const bytes = await buffer(request);
    requests.push({ method, url, headers, bytes, body: String(bytes) });
    answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const openApi = (paths, rest = {}) => ({ openapi: '3.0.3', paths, ...rest });
export const bodyOf = (schema, type = 'application/json', media = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...media } } },
});

/** Opens an OpenAPI source named `api`, and records what the source reports to its host. */
export async function openSource(settings, files = {}, { waits = true } = {}) {
  const told = { warnings: [], dependsOn: [], changes: 0, refresh: () => {} };
  const source = await openOpenApi(settings, {
    name: 'api',
    directory: makeProject(files),
    log: { warn: (message) => told.warnings.push(message) },
    redactor: new Redactor(),
    dependsOn: (path) => told.dependsOn.push(path),
    changed: () => told.changes++,
    refreshSecrets: async () => told.refresh(),
  });
  onTestFinished(() => source.close());
  if (waits) await source.starting;
  const definitions = () => source.entries.map(({ definition }) => definition);
  const registry = () => new ToolRegistry().register(...definitions());
  return {
    source,
    told,
    names: () => definitions().map(({ name }) => name.replace('api__', '')),
    schemaOf: (name) => registry().get(`api__${name}`).inputSchema['~standard'].jsonSchema.input(),
    call: (name, args = {}) => registry().execute(`api__${name}`, args),
  };
}

/** Imports a document from a file, with a real server behind it. */
export async function importDocument(document, { answer, ...settings } = {}) {
  const service = await startService(answer);
  const text = typeof document === 'string' ? document : JSON.stringify(document);
  const opened = await openSource({ spec: 'spec', baseUrl: service.url, ...settings }, { spec: text });
  const sent = async (name, args) => {
    const { error } = await opened.call(name, args);
    if (error) throw new Error(error.message);
    return service.requests.at(-1);
  };
  return { ...opened, service, sent };
}
