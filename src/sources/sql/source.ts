import { CATALOGUE } from '../../core/access/principal.js';
import { within } from '../../core/async.js';
import { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { credentialsInUrl } from '../../core/redaction/credentials.js';
import { Health } from '../../platform/health.js';
import type { Host, Part } from '../../platform/plugin.js';
import { Searchable } from '../../platform/searchable.js';
import type { Stoppable, Table } from './engine.js';
import { kindOf } from './kinds.js';
import type { DatabaseSettings } from './plugin.js';
import { type Database, generalTools, namedQueryTool } from './tools.js';

const CHECK_MS = 15_000;

export async function openDatabase(settings: DatabaseSettings, host: Host): Promise<Part> {
  const { writable, onlyQueries, queries, url } = settings;
  host.redactor.add(...credentialsInUrl(url));
  const { dialect, probe, load } = kindOf(url);
  const engine = (await load())({ ...settings, hasAuth: () => host.auth() !== undefined }, host.directory);
  const check = () => withCheckTimeout((call) => engine.query(probe, [], call));
  const readSchema = async (call: Stoppable): Promise<Table[]> => {
    const tables = await engine.schema(call);
    searchable.setTerms([...tables, ...tables.flatMap(({ columns }) => columns)].map(({ name }) => name));
    return tables;
  };
  let reading: Promise<unknown> | undefined;
  const health = new Health(async () => {
    await check();
    // Read table names for search while the database is awake. A failure here does not make it unhealthy.
    if (!onlyQueries) reading = withCheckTimeout(readSchema).catch(() => {});
  }, host);
  const database: Database = {
    name: host.name,
    writable,
    dialect,
    engine: {
      query: (text, params, call) => health.watch(engine.query(text, params, call)),
      schema: (call) => health.watch(readSchema(call)),
    },
  };
  const searchable = new Searchable(
    onlyQueries ? [] : generalTools(database),
    Object.entries(queries).map(([queryName, query]) => namedQueryTool(database, queryName, query)),
    host,
  );
  return {
    get entries() {
      return searchable.entries;
    },
    termsReady: health.checked.then(async () => void (await reading)),
    get problem() {
      return health.problem;
    },
    check,
    close() {
      health.close();
      return engine.close();
    },
  };
}

async function withCheckTimeout(ask: (call: Call) => Promise<unknown>): Promise<void> {
  const call = new Call({ principal: CATALOGUE });
  await within(CHECK_MS, ask(call), () => {
    call.stop(new ToolError('UNAVAILABLE', 'The database gave no answer in 15 s, or all its connections are busy.'));
    call.throwIfStopped();
  });
}
