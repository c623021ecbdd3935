import type { Principal } from '../../core/access/principal.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import { ERROR_STATUS } from '../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../core/json.js';
import type { JsonSchema } from '../../core/schema/json-schema.js';
import { branchesOf } from '../../core/schema/json-schema-tree.js';
import { sendJson } from '../../platform/http/respond.js';
import type { Route } from '../../platform/http/route.js';
import { VERSION } from '../../platform/version.js';
import { relocate } from './relocate.js';

const SCHEMAS = '#/components/schemas';

const METADATA = {
  type: 'object',
  properties: {
    executionId: { type: 'string' },
    toolName: { type: 'string' },
    duration: { type: 'number', description: 'Milliseconds.' },
  },
  required: ['executionId', 'toolName', 'duration'],
};

const ERROR = {
  type: 'object',
  properties: {
    code: { type: 'string', description: `A handler's own code, or one of: ${Object.keys(ERROR_STATUS).join(', ')}.` },
    message: { type: 'string' },
    details: {},
    retryAfter: { type: 'number', description: 'Seconds until another try can succeed.' },
  },
  required: ['code', 'message'],
};

export function openApiRoute(inventory: Inventory): Route {
  return {
    method: 'GET',
    path: '/openapi.json',
    async handle({ response, principal }) {
      await inventory.startup.forList();
      const { catalogue } = inventory;
      const document = catalogue.deriveFor(principal, 'openapi', () =>
        Buffer.from(stringifyJson(describeApi(catalogue, principal))),
      );
      sendJson(response, 200, [document]);
    },
  };
}

function describeApi(catalogue: Catalogue, principal: Principal): object {
  const paths: JsonObject = {};
  const schemas: JsonObject = { Metadata: METADATA, Error: ERROR };
  const addSchema = (name: string, schema: JsonSchema): object => {
    schemas[name] = relocate(schema, `${SCHEMAS}/${name}`);
    return { $ref: `${SCHEMAS}/${name}` };
  };
  for (const tool of catalogue.listTools(principal).map((it) => asSeenBy(it, principal))) {
    const id = catalogue.listedName(tool);
    const input = addSchema(`${id}.input`, tool.input.json);
    const output = tool.output ? addSchema(`${id}.output`, tool.output.json) : {};
    paths[`/v1/tools/${encodeURIComponent(tool.name)}`] = { post: describeOperation(tool, id, input, output) };
  }

  // A caller who needed a credential to read this document also needs one to call the tools.
  const secured = principal.via !== 'anonymous';
  return {
    openapi: '3.1.0',
    info: { title: 'Toolyard', version: VERSION },
    // The URL is relative to this document, so it is right behind a proxy and under a mount path.
    servers: [{ url: '.' }],
    security: secured ? [{ bearer: [] }] : [],
    paths,
    components: {
      schemas,
      responses: {
        Failure: { description: 'The call failed.', content: envelope(false, { error: { $ref: `${SCHEMAS}/Error` } }) },
      },
      ...(secured && { securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } }),
    },
  };
}

function describeOperation(tool: Tool, operationId: string, input: object, output: object): object {
  const { name, title = name, description, category, metadata } = tool.definition;
  const examples = metadata?.examples?.map(({ input, description }, index) => [
    `example${index + 1}`,
    { value: input, description },
  ]);
  return {
    operationId,
    summary: title,
    description,
    tags: category ? [category] : undefined,
    requestBody: {
      required: needsInput(tool.input.json),
      content: { 'application/json': { schema: input, examples: examples && Object.fromEntries(examples) } },
    },
    responses: {
      200: { description: 'The result.', content: envelope(true, { data: output }) },
      default: { $ref: '#/components/responses/Failure' },
    },
  };
}

/** A request with no body counts as `{}`, so a body is required only if `{}` is not valid input. */
function needsInput(schema: JsonSchema): boolean {
  return branchesOf(schema, schema).some(
    ({ required, minProperties }) => minProperties || (Array.isArray(required) && required.length > 0),
  );
}

function envelope(success: boolean, fields: JsonObject): object {
  const properties = {
    success: { type: 'boolean', const: success },
    ...fields,
    content: { type: 'array', description: "The tool's MCP content, where it gave any beside its data or error." },
    metadata: { $ref: `${SCHEMAS}/Metadata` },
  };
  return {
    'application/json': { schema: { type: 'object', properties, required: ['success', ...Object.keys(fields)] } },
  };
}
