import type { Socket } from 'node:net';
import mysql, { type Connection } from 'mysql2';
import { failWith, within } from '../../../core/within.js';
import { EXACT_VALUES } from './values.js';

/** For connecting, and for each statement of our own. */
const PATIENCE_MS = 5_000;

/** The driver's types leave the socket out. */
export type Wire = Connection & { stream: Socket };

export function connect(uri: string): Wire {
  const options = { uri, connectTimeout: PATIENCE_MS, flags: ['-LOCAL_FILES'], ...EXACT_VALUES };
  // Whatever runs when a connection breaks gets the error too.
  return mysql.createConnection(options).on('error', () => {}) as Wire;
}

/** Runs a statement of our own. */
export async function run(connection: Wire, sql: string): Promise<string[][]> {
  const [rows] = await promptly(connection, connection.promise().query(sql));
  return rows as unknown as string[][];
}

export function promptly<T>(connection: Wire, work: Promise<T>): Promise<T> {
  return within(PATIENCE_MS, whileOpen(connection, work), failWith('it does not answer'));
}

/** The driver settles nothing on a connection that we have ended. */
export function whileOpen<T>({ stream }: Wire, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onClose = (): void => reject(Object.assign(new Error('the connection was lost'), { fatal: true }));
    stream.once('close', onClose);
    work.then(resolve, reject).finally(() => stream.off('close', onClose));
  });
}
