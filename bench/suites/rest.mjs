import { race } from '../lib/load.mjs';
import { startPeer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';

const workload = ({ url }) => ({
  url: `${url}/v1/tools/echo`,
  body: '{"text":"call @ID@"}',
  expected: '"data":{"text":"call 1',
});
const rates = await race({
  toolyard: workload(await startToolyard('echo')),
  fastify: workload(await startPeer('fastify')),
  binding: workload(await startPeer('express', { env: { BINDING: 1 } })),
  express: workload(await startPeer('express')),
});

heading('REST');
row('`POST /v1/tools/NAME`', rates.toolyard, {
  floor: 'bare Fastify',
  theirs: rates.fastify,
  atLeast: 0.75,
  chart: 'REST',
});
row('on an Express router', rates.binding, { peer: 'Express with Zod', theirs: rates.express });
await stopAll();
