import { ToolError, toToolError } from '../../core/errors.js';
import { credentialsInUrl } from '../../core/redaction/credentials.js';
import { Redactor } from '../../core/redaction/redactor.js';
import type { Engine } from './engine.js';
import { kindOf } from './kinds.js';
import { DEFAULT_POOL_SIZE } from './plugin.js';
import { type QueryTool, queryTool } from './tools.js';
import { databaseUrl } from './url.js';

const NAME = 'db';
const redactor = new Redactor();
let opening: Promise<Engine> | undefined;

const query: Engine['query'] = async (text, params, call) => {
  try {
    opening ??= openFromEnvironment();
    return await (await opening).query(text, params, call);
  } catch (thrown) {
    const { code, message, ...extra } = redactor.value(toToolError(thrown).info);
    throw new ToolError(code, message, extra);
  }
};

/** `db.query`, read-only, on the database that `DATABASE_URL` names at the first call. */
export const dbQueryTool: QueryTool = {
  ...queryTool({ name: NAME, dialect: 'SQL', writable: false, engine: { query } }),
  metadata: { requiresAuth: true },
};

/** This is not async, so a bad URL throws before `opening` is set and the next call reads the variable again. */
function openFromEnvironment(): Promise<Engine> {
  const { DATABASE_URL, DATABASE_PRIVILEGED } = process.env;
  if (!DATABASE_URL) throw new ToolError('UNAVAILABLE', 'Set DATABASE_URL, such as postgres://reader:…@host/database.');
  const { data: url, error } = databaseUrl.safeParse(DATABASE_URL);
  if (error) throw new ToolError('UNAVAILABLE', `DATABASE_URL: ${error.issues[0]?.message}`);
  redactor.add(...credentialsInUrl(url));
  const settings = { url, writable: false, privileged: DATABASE_PRIVILEGED === 'true', poolSize: DEFAULT_POOL_SIZE };
  return kindOf(url)
    .load()
    .then((open) => open(settings, process.cwd()));
}
