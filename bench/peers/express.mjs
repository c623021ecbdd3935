// An Express route that is written by hand with Zod. If BINDING is set, Toolyard serves the route instead.
import express from 'express';
import { tools } from '../projects/echo/tools.mjs';

const [echo] = tools;
const router = express.Router();
if (process.env.BINDING) (await import('../../dist/index.js')).registerAsApiEndpoint(echo, router);
else {
  router.post('/tools/echo', express.json({ limit: '16mb' }), async (request, response) => {
    response.json(await echo.handler(echo.inputSchema.parse(request.body)));
  });
}
express().set('etag', false).use('/v1', router).listen(Number(process.env.PORT), '127.0.0.1');
