import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import mysql, { type Connection, type SslOptions } from 'mysql2';
import { failWith, within } from '../../../core/async.js';
import { checkHostName, splitTlsOptions } from '../../../platform/tls.js';
import { tooPrivileged } from '../errors.js';
import { Mode, type MySqlTls, readMySqlTls } from './tls.js';
import { EXACT_VALUES } from './values.js';

/** The timeout for connecting and for Toolyard's own statements. */
const TIMEOUT_MS = 5_000;
/** The capability flag that a server sets when it supports TLS. */
const OFFERS_TLS = 0x800;

/** The driver has these members, but its type declarations omit them. */
export type MySqlConnection = Connection & {
  stream: Socket;
  serverCapabilityFlags: number;
  startTLS(done: (failure?: Error) => void): void;
};

export function connect(url: string): MySqlConnection {
  const tls = readMySqlTls(url);
  const ssl = tls.mode === Mode.disabled ? undefined : sslOptions(tls);
  const options = {
    uri: splitTlsOptions(url).rest,
    ssl,
    connectTimeout: TIMEOUT_MS,
    flags: ['-LOCAL_FILES'],
    ...EXACT_VALUES,
  };
  // The running statement also receives a connection error, so the event needs no handling.
  const connection = mysql.createConnection(options).on('error', () => {}) as MySqlConnection;
  if (tls.mode === Mode.preferred) encryptIfOffered(connection);
  if (tls.mode === Mode.verifyIdentity) checkName(connection);
  return connection;
}

function sslOptions({ mode, files, driver }: MySqlTls): SslOptions | string {
  if (typeof driver === 'string') return driver;
  const contents = Object.fromEntries(Object.entries(files).map(([name, path]) => [name, readFileSync(path)]));
  // A client certificate's file may hold its key too.
  return {
    key: contents.cert,
    ...driver,
    ...contents,
    rejectUnauthorized: mode >= Mode.verifyCa,
    verifyIdentity: false,
  };
}

/**
 * Emulates `PREFERRED`, which the driver lacks. This works because the driver reads `ssl` after the server's greeting.
 * A Unix socket needs no TLS.
 */
function encryptIfOffered(connection: MySqlConnection): void {
  const { ssl, socketPath } = connection.config;
  Object.defineProperty(connection.config, 'ssl', {
    get: () => !socketPath && (connection.serverCapabilityFlags & OFFERS_TLS) !== 0 && ssl,
  });
}

/** Verifies the host name before the password is sent. The driver's check treats every IP address as `localhost`. */
function checkName(connection: MySqlConnection): void {
  const startTls = connection.startTLS.bind(connection);
  const { host = '' } = connection.config;
  connection.startTLS = (done) =>
    startTls((failure) => done(failure ?? checkHostName(host, (connection.stream as TLSSocket).getPeerCertificate())));
}

/** Runs one of Toolyard's own statements, with a timeout. */
export async function run(connection: MySqlConnection, sql: string): Promise<string[][]> {
  const [rows] = await withTimeout(connection, connection.promise().query(sql));
  return rows as unknown as string[][];
}

export function withTimeout<T>(connection: MySqlConnection, work: Promise<T>): Promise<T> {
  return within(TIMEOUT_MS, whileOpen(connection, work), failWith('it does not answer'));
}

/** Rejects when the socket closes, because the driver never settles work on a connection that Toolyard destroyed. */
export function whileOpen<T>({ stream }: MySqlConnection, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onClose = (): void => reject(Object.assign(new Error('the connection was lost'), { fatal: true }));
    stream.once('close', onClose);
    work.then(resolve, reject).finally(() => stream.off('close', onClose));
  });
}

/** Privileges that give access to files, other sessions or the server itself when granted on `*.*`. */
const ADMIN_PRIVILEGE = /^(ALL PRIVILEGES|SUPER|FILE|SHUTDOWN|RELOAD|CREATE USER|SET USER|.*[ _]ADMIN)$/;

/** Checks every role that the account can switch to. This changes the connection's role, so reset it afterwards. */
export async function refusePrivileged(connection: MySqlConnection, isMariaDb: boolean): Promise<void> {
  const grants = await run(connection, 'SHOW GRANTS');
  // The grant of a role has no `ON` clause, so a quoted name follows `GRANT`.
  if (grants.some(([grant = '']) => /^GRANT [`'"]/.test(grant))) {
    for (const role of isMariaDb ? await directRoles(connection) : ['ALL']) {
      await run(connection, `SET ROLE ${role}`);
      grants.push(...(await run(connection, 'SHOW GRANTS')));
    }
  }
  const held = grants
    .flatMap(([grant = '']) => /^GRANT (.+?) ON \*\.\* TO /.exec(grant)?.[1]?.split(/, ?/) ?? [])
    .filter((privilege) => ADMIN_PRIVILEGE.test(privilege));
  if (held.length === 0) return;
  throw tooPrivileged(
    `${[...new Set(held)].join(', ')} on the whole server`,
    `CREATE USER reader IDENTIFIED BY 'choose a password';\nGRANT SELECT, SHOW VIEW ON ${mysql.escapeId(connection.config.database || 'your_database', true)}.* TO reader;`,
  );
}

async function directRoles(connection: MySqlConnection): Promise<string[]> {
  const rows = await run(
    connection,
    'SELECT role_name FROM information_schema.applicable_roles WHERE grantee = CURRENT_USER()',
  );
  return rows.map(([role]) => mysql.escapeId(role, true));
}
