import { beforeEach, expect, test, vi } from 'vitest';
import { openMySql } from '../../src/sources/sql/mysql/engine.js';
import { databaseUrl } from '../../src/sources/sql/url.js';
import { makeProject, toolyard } from '../support/cli.js';
import { shared } from '../support/databases.js';
import { driveEngine } from '../support/engines.js';
import { startMariaDb } from '../support/mariadb.js';

let server = null;
const serverFor = shared(startMariaDb);
beforeEach(async (context) => {
  server = await serverFor(context);
  await server.run(`DROP DATABASE app; CREATE DATABASE app; USE app;
    CREATE TABLE t (a INT) ENGINE = MyISAM; INSERT INTO t VALUES (1);
    CREATE FUNCTION writes() RETURNS INT BEGIN SET SESSION tx_read_only = 0; INSERT INTO t VALUES (2); RETURN 1; END;
    CREATE PROCEDURE commits() BEGIN COMMIT; SET SESSION TRANSACTION READ WRITE; INSERT INTO t VALUES (2); END`);
}, 60_000);

const open = (settings = {}) => driveEngine(openMySql, { url: server.url, ...settings });
const running = () =>
  server.run("SELECT id FROM information_schema.processlist WHERE user = 'writer' AND info IS NOT NULL");

test.each([
  'CALL commits()',
  'SELECT writes()',
  'SET STATEMENT tx_read_only = 0 FOR SELECT writes()',
  'SET STATEMENT tx_read_only = 0 FOR TRUNCATE t',
  'SET STATEMENT tx_read_only = 0 FOR REPAIR TABLE t USE_FRM',
  'BEGIN NOT ATOMIC COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM t; END',
  "EXECUTE IMMEDIATE 'DELETE FROM t'",
  'DELETE FROM t RETURNING a',
  'SELECT 1; DELETE FROM t',
])('read-only: %s changes nothing', async (text) => {
  await expect(open().query(text)).rejects.toMatchObject({ code: 'QUERY_FAILED' });
  expect(await server.run('SELECT a FROM t')).toEqual([{ a: 1 }]);
});

test('the built command, which has its own copy of the driver, reads text in other character sets', async () => {
  await server.run(`CREATE TABLE words (east TEXT CHARSET sjis); INSERT INTO words VALUES ('東京')`);
  const cwd = makeProject({ 'toolyard.yaml': `databases: { db: { url: "${server.url}?charset=sjis" } }` });
  const input = JSON.stringify({ query: 'SELECT east FROM words WHERE east = $1', params: ['東京'] });
  const { stdout, stderr } = await toolyard(['call', 'db.query', input, '--json'], { cwd });
  expect(JSON.parse(stdout).data?.rows, stdout + stderr).toEqual([{ east: '東京' }]);
});

test('a privilege is found behind two roles that are not switched on', async () => {
  await server.run(`CREATE ROLE files; CREATE ROLE staff; GRANT FILE ON *.* TO files; GRANT files TO staff;
    CREATE USER clerk; GRANT SELECT ON app.* TO clerk; GRANT staff TO clerk`);
  const url = `mysql://clerk@127.0.0.1:${server.port}/app`;
  await expect(open({ url }).query('SELECT 1')).rejects.toThrow(/has FILE .*GRANT SELECT, SHOW VIEW ON `app`/s);
  await expect(open({ url: server.adminUrl }).query('SELECT 1')).rejects.toThrow('ALL PRIVILEGES');

  const accepted = open({ url, privileged: true, writable: true });
  await accepted.query('SET ROLE staff');
  expect(await accepted.values('SELECT CURRENT_ROLE()')).toEqual([null]);
});

test('a call leaves no variable, lock, temporary table or database to the next', async () => {
  const db = open({ writable: true });
  const [id] = await db.values("SELECT CONNECTION_ID(), @left := 1, GET_LOCK('left', 0)");
  await db.query('CREATE TEMPORARY TABLE t (a INT)');
  await db.query('USE information_schema');
  expect(await db.values("SELECT CONNECTION_ID(), @left, IS_FREE_LOCK('left'), a, '😀' FROM t")).toEqual([
    id,
    null,
    1,
    1,
    '😀',
  ]);
});

test('values are exact', async () => {
  await server.run(`CREATE TABLE v (a BIGINT UNSIGNED, b DECIMAL(30,2), c FLOAT, d DATETIME(6), e TIMESTAMP, f TIME(1), g JSON, h BIT(9), i BLOB, j POINT, k DATE, l DATETIME);
    SET time_zone = '+02:00';
    INSERT INTO v VALUES (18446744073709551615, 1.10, 0.1, '2024-02-29 23:59:50.120', '2024-01-01 02:00:00', '-100:00:00.5', '[9007199254740993]', 257, x'00ff', POINT(0, 0), '2024-02-29', '2024-02-29')`);
  expect(await open().values('SELECT *, $2, $1 FROM v LIMIT $3', 'one', true, 1)).toEqual([
    ...['18446744073709551615', '1.10', 0.1, '2024-02-29T23:59:50.12', '2024-01-01T00:00:00Z', '-100:00:00.5'],
    ...[
      ['9007199254740993'],
      257,
      '\\x00ff',
      `\\x000000000101000000${'0'.repeat(32)}`,
      '2024-02-29',
      '2024-02-29T00:00:00',
      1,
      'one',
    ],
  ]);
});

test('a result is cut at the limit, but a write is finished', async () => {
  const db = open({ writable: true });
  expect(await db.query('SELECT * FROM seq_1_to_1000000000')).toMatchObject({
    rowCount: 100_000,
    truncated: expect.any(String),
  });
  await vi.waitFor(async () => expect(await running()).toEqual([]));
  expect(await db.query('INSERT INTO t SELECT * FROM seq_1_to_150000 RETURNING a')).toMatchObject({
    rowCount: 100_000,
  });
  expect(await db.query('DELETE FROM t')).toMatchObject({ rowCount: 150_001 });
});

test('a stopped call ends in the database', async () => {
  const db = open();
  const outcome = db.query('SELECT BENCHMARK(100000000000, MD5(1))').catch((error) => error);
  await vi.waitFor(async () =>
    expect(
      await server.run("SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT BENCH%'"),
    ).toHaveLength(1),
  );
  db.stop();
  expect(await outcome).toBeInstanceOf(Error);
  await vi.waitFor(async () => expect(await running()).toEqual([]));
  expect(await db.values('SELECT 1')).toEqual([1]);
});

test('a restart fails the call in flight, and no other', async () => {
  const db = open({ poolSize: 2 });
  await Promise.all([db.query('SELECT 1'), db.query('SELECT 1')]);
  const outcome = db.query('SELECT SLEEP(30)').catch((error) => error);
  await vi.waitFor(async () =>
    expect(await server.run("SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'")).toHaveLength(1),
  );
  await server.restart();
  expect(await outcome).toMatchObject({ code: 'UNAVAILABLE' });
  expect(await db.values('SELECT 1')).toEqual([1]);
}, 40_000);

test('signs in with a password that is not encoded', async () => {
  const password = 'p@ss/wörd?#50% :+';
  await server.run(`CREATE USER locked IDENTIFIED BY '${password}'; GRANT SELECT ON app.* TO locked`);
  const db = open({ url: databaseUrl.parse(`mysql://locked:${password}@127.0.0.1:${server.port}/app`) });
  expect(await db.values('SELECT a FROM t')).toEqual([1]);
});

test('a syntax error has its position', async () => {
  await expect(open().query('SELECT 1\nFROM FROM t')).rejects.toMatchObject({
    info: { details: { code: '42000', position: 15 } },
  });
});

test('the schema has keys and comments', async () => {
  await server.run(`CREATE TABLE p (a INT, b INT DEFAULT 3 COMMENT 'Bee', PRIMARY KEY (b, a)) COMMENT 'Parents';
    CREATE TABLE q (x INT UNIQUE, y INT, FOREIGN KEY (y, x) REFERENCES p (b, a)); CREATE VIEW v AS SELECT 1`);
  expect(await open().schema()).toMatchObject([
    {
      name: 'p',
      comment: 'Parents',
      primaryKey: ['b', 'a'],
      columns: [{ nullable: false }, { default: '3', comment: 'Bee' }],
    },
    { uniqueKeys: [['x']], foreignKeys: [{ columns: ['y', 'x'], references: { table: 'p', columns: ['b', 'a'] } }] },
    { name: 't' },
    { kind: 'view' },
  ]);
});
