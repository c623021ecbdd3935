// Schemathesis makes requests from /openapi.json, valid and not, and holds each answer against it.
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { makeProject, run } from './support/cli.js';
import { startGateway } from './support/gateway.js';
import { requireProgram } from './support/programs.js';
import { echoTool } from './support/tools.js';

const both = (schema) => ({ inputSchema: schema, outputSchema: schema });
const tree = z.object({ n: z.int().min(0).max(9), next: z.lazy(() => tree).optional() });
const TOOLS = [
  echoTool('stats', both(z.strictObject({ name: z.string().max(5), size: z.number().min(0).max(9).default(1) }))),
  echoTool('é {c}/d', { ...both(tree), metadata: { examples: [{ input: { n: 1 } }] } }),
  echoTool('zod3', both(z3.object({ pair: z3.tuple([z3.boolean(), z3.null()]) }))),
  echoTool('union', both(z.union([z.object({ a: z.literal(1) }), z.object({ b: z.boolean() })]))),
  echoTool('draft7', {
    inputSchema: {
      $schema: 'http://json-schema.org/draft-07/schema#',
      type: 'object',
      properties: { day: { $ref: '#/definitions/day' } },
      definitions: { day: { type: 'string', format: 'date', nullable: true } },
    },
  }),
  echoTool('content', {
    metadata: { requiresAuth: true },
    handler: () => ({ content: [{ type: 'text', text: '1' }], structuredContent: { n: 1 } }),
  }),
];

// The document has one operation for each tool. It leaves out GET, which describes the tool and which `Allow` names.
const SETTINGS = `
seed = 1
generation.max-examples = 10
checks.enabled = true
checks.allow_header_conformance.enabled = false
phases.coverage.unexpected-methods = ["PUT", "DELETE"]
`;

test.for([
  ['without auth', {}, []],
  [
    'with auth',
    { auth: { keys: { ci: { key: 'k1', role: 'admin' } } }, audit: false },
    ['-H', 'Authorization: Bearer k1'],
  ],
])('Schemathesis finds no fault, %s', async ([_name, options, signIn], context) => {
  const schemathesis = requireProgram(context, 'schemathesis');
  const { url, registry } = await startGateway(TOOLS, options);
  const cwd = makeProject({ 'schemathesis.toml': SETTINGS });
  const { code, stdout, stderr } = await run(schemathesis, ['run', `${url}/openapi.json`, ...signIn], { cwd });
  expect(code, stdout + stderr).toBe(0);
  const { callCount, errorCount } = registry.getStats('union');
  expect(Math.min(errorCount, callCount - errorCount)).toBeGreaterThan(0);
});
