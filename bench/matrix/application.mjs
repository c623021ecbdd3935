// A program that embeds Toolyard. It times the cells that its parent sends, or else serves an Express router on PORT.
import { readFileSync } from 'node:fs';
import { createGateway, createToolRoutes } from '../../dist/index.js';
import { dataOfEnvelope, timeCell } from './cell.mjs';

const { port: _, ...settings } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const gateway = await createGateway(settings);
const { registry } = gateway;
process.on('SIGTERM', () => gateway.close().then(() => process.exit()));

if (process.send) {
  const { features } = await import('./features.mjs');
  const listTools = () => ({ success: true, data: { tools: registry.list() } });
  const prepare = ({ list, tool, input }) => (list ? listTools : () => registry.execute(tool, input));
  process.on('message', ({ feature, amount, isCold }) =>
    timeCell({ prepare, read: dataOfEnvelope }, features[feature], amount, isCold).then(
      (milliseconds) => process.send({ milliseconds }),
      ({ message }) => process.send({ error: message }),
    ),
  );
} else {
  const { default: express } = await import('express');
  express()
    .use(express.json({ limit: '16mb' }))
    .use('/v1', createToolRoutes(express.Router()))
    .listen(Number(process.env.PORT), '127.0.0.1');
}
