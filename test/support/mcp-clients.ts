// One interface for the official TypeScript clients, so that the same test runs on each.
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as typesV1 from '@modelcontextprotocol/sdk/types.js';

const INFO = { name: 'test', version: '1.0.0' };
const capabilities = { elicitation: {}, sampling: {}, roots: {} };
const V1_QUESTIONS = {
  'elicitation/create': typesV1.ElicitRequestSchema,
  'sampling/createMessage': typesV1.CreateMessageRequestSchema,
  'roots/list': typesV1.ListRootsRequestSchema,
};

const version2 = (mode) => ({
  Http: v2.StreamableHTTPClientTransport,
  Stdio: StdioV2,
  create: () => new v2.Client(INFO, { capabilities, versionNegotiation: { mode } }),
  answer: (client, method, handler) => client.setRequestHandler(method, handler),
  call: (client, params, options) => client.callTool(params, options),
});

export const CLIENTS = [
  {
    name: 'sdk 1.x',
    modern: false,
    Http: HttpV1,
    Stdio: StdioV1,
    create: () => new ClientV1(INFO, { capabilities }),
    answer: (client, method, handler) => client.setRequestHandler(V1_QUESTIONS[method], handler),
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
  { name: 'client 2.x with a session', modern: false, ...version2('legacy') },
  { name: 'client 2.x with no session', modern: true, ...version2('auto') },
];
