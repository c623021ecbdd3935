import { race } from '../lib/load.mjs';
import { legacyRequest, modernRequest, sendOnce, toolCall } from '../lib/mcp.mjs';
import { startPostgres } from '../lib/postgres.mjs';
import { pathTo, startPeer, startServer, startToolyard, stopAll } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';

const DATABASE_URL = await startPostgres(`
  CREATE TABLE users AS SELECT id, 'User ' || id AS name FROM generate_series(1, 1000) id;
  ALTER TABLE users ADD PRIMARY KEY (id);
  CREATE UNLOGGED TABLE events AS SELECT id, 'Event ' || id AS name, now() AS at FROM generate_series(1, 10000000) id`);
const env = { DATABASE_URL };
const servers = {
  toolyard: await startToolyard('sql', { env }),
  floor: await startPeer('fastify-pg', { env }),
  pipelined: await startPeer('fastify-pg', { env: { ...env, PIPELINE: '1' } }),
  dbhub: await startServer(
    [pathTo('peers/dbhub.mjs'), '--transport=http', `--config=${pathTo('projects/sql/dbhub.toml')}`],
    { env, stdio: 'ignore' },
  ),
};

const call = (server, query, expected) => modernRequest(server, ...toolCall('db_query', { query }, expected));
const sql = 'SELECT id, name FROM users WHERE id = 123';
const rates = await race({
  toolyard: call(servers.toolyard, sql, 'User 123'),
  floor: call(servers.floor, sql, 'User 123'),
  pipelined: call(servers.pipelined, sql, 'User 123'),
  dbhub: await legacyRequest(servers.dbhub, ...toolCall('execute_sql', { sql }, 'User 123')),
});

heading('SQL');
const chart = 'One row from PostgreSQL';
row('one row from PostgreSQL', rates.toolyard, { floor: 'Fastify with pg', theirs: rates.floor, atLeast: 0.8, chart });
row('the same', rates.toolyard, { floor: 'Fastify with pg, pipelined', theirs: rates.pipelined, atLeast: 0.8, chart });
row('the same', rates.toolyard, { peer: 'DBHub', theirs: rates.dbhub, atLeast: 2, chart });
await sendOnce(call(servers.toolyard, 'SELECT * FROM events', 'Cut at the limit of 100,000 rows'));
row('peak memory, selecting ten million rows', servers.toolyard.peakMegabytes(), { unit: ' MB', atMost: 400 });
await stopAll();
