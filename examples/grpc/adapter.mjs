// Serves a gateway's tools over gRPC, as tools.proto describes. main.mjs says how to run it.
import { fileURLToPath } from 'node:url';
import { loadPackageDefinition, Server, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ToolError } from 'toolyard';

const PROTO = fileURLToPath(new URL('tools.proto', import.meta.url));
export const { Tools } = loadPackageDefinition(loadSync(PROTO, { defaults: true })).toolyard;

const STATUS = new Map([
  ['INVALID_INPUT', status.INVALID_ARGUMENT],
  ['UNAUTHENTICATED', status.UNAUTHENTICATED],
  ['REFUSED', status.PERMISSION_DENIED],
  ['TOOL_NOT_FOUND', status.NOT_FOUND],
  ['RATE_LIMITED', status.RESOURCE_EXHAUSTED],
  ['UNAVAILABLE', status.UNAVAILABLE],
  ['TIMEOUT', status.DEADLINE_EXCEEDED],
]);

/** Returns a gRPC server that is not yet bound to an address. */
export function createGrpcServer(gateway) {
  const unary = (answer) => async (call, respond) => {
    const left = new AbortController();
    call.on('cancelled', () => left.abort());
    try {
      const principal = await gateway.authenticate({ ...call.metadata.getMap(), host: call.getHost() });
      respond(null, await answer(principal, call.request, left.signal));
    } catch ({ code = 'INTERNAL_ERROR', message }) {
      respond({ code: STATUS.get(code) ?? status.UNKNOWN, details: `${code}: ${message}` });
    }
  };

  const server = new Server();
  server.addService(Tools.service, {
    list: unary((principal) => ({
      tools: gateway.list(principal).map(({ name, description }) => ({ name, description })),
    })),
    call: unary(async (principal, { name, inputJson }, signal) => {
      const result = await gateway.call(principal, name, parseInput(inputJson), { signal });
      if (!result.success) throw new ToolError(result.error.code, result.error.message);
      return { dataJson: JSON.stringify(result.data ?? null) };
    }),
  });
  return server;
}

function parseInput(json) {
  try {
    return JSON.parse(json || '{}');
  } catch ({ message }) {
    throw new ToolError('INVALID_INPUT', message);
  }
}
