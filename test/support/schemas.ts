import { z } from 'zod';

const tree = z.object({
  label: z.string(),
  get children() {
    return z.array(tree).optional();
  },
});

/** Valid input schemas that some MCP client or model API rejects unless they are rewritten. */
export const AWKWARD_SCHEMAS = {
  union: z.discriminatedUnion('shape', [
    z.object({ shape: z.literal('circle'), radius: z.number() }),
    z.object({ shape: z.literal('square'), side: z.number() }),
  ]),
  recursive: tree,
  tuple: z.object({ point: z.tuple([z.number(), z.number()]).nullable() }),
  booleans: { type: 'object', properties: { anything: true, nothing: false, list: { type: 'array', items: true } } },
  typeList: { type: 'object', properties: { id: { type: ['string', 'integer', 'null'] } } },
  bareArray: { type: 'object', properties: { list: { type: 'array' } } },
  oddNames: { type: 'object', properties: { 'filter[state]': { type: 'string' }, $top: { type: 'integer' } } },
  draft7: {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $ref: '#/definitions/pair',
    definitions: {
      pair: {
        type: 'object',
        properties: { pair: { type: 'array', items: [{ type: 'string' }], additionalItems: false } },
      },
    },
  },
  openApi: {
    type: 'object',
    properties: { size: { type: 'number', nullable: true, minimum: 0, exclusiveMinimum: true } },
  },
};
