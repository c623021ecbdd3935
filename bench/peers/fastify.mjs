// The floor: no validation, limits or statistics.
import Fastify from 'fastify';
import { structuredResult, textResult } from './results.mjs';

const resultOf = process.env.ORDERS ? structuredResult : textResult;
const app = Fastify({ bodyLimit: 16 * 1024 * 1024 });
app.post('/v1/tools/:name', (request, reply) => void reply.send({ success: true, data: { text: request.body.text } }));
app.post('/mcp', ({ body: { id, params } }, reply) => {
  reply.send({ jsonrpc: '2.0', id, result: resultOf(params?.arguments ?? {}) });
});
await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT) });
