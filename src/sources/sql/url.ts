import { z } from 'zod';
import { readPostgresTls } from '../../platform/postgres/tls.js';
import { checkTlsOptions } from '../../platform/tls.js';
import { readMySqlTls } from './mysql/tls.js';

/** Matches a URL whose password needs no encoding. It has no fragment, and any later `@` is in an option's value. */
const WELL_FORMED = /^\w+:\/\/[^/?#]*(\/[^?#@]*(\?[^#@=]*(=[^#]*)?)?|\?[^#@]*)?$/;
/** Splits a URL around its password, which extends to the last `@` that precedes a host and a database. */
const AROUND_PASSWORD = /^(\w+:\/\/[^:/?#]*:)(\P{Cs}*)(@[^@/?#]*\/[^@#]*)$/u;

export const databaseUrl = z
  .string()
  .trim()
  .regex(/^((postgres|postgresql|mysql|mariadb):\/\/|sqlite:.)/, {
    error: 'Must start with postgres://, mysql://, mariadb:// or sqlite:.',
    abort: true,
  })
  .overwrite((url) => (url.startsWith('sqlite:') || isWellFormed(url) ? url : withEncodedPassword(url)))
  .refine(
    (url) => url.startsWith('sqlite:') || isWellFormed(url),
    'Is not a valid URL. Write SCHEME://USER:PASSWORD@HOST/DATABASE, and percent-encode any of `@ / ? # %` in a part.',
  )
  // If a URL has a space, the PostgreSQL driver encodes all of it again, which corrupts an encoded password.
  .overwrite((url) => (url.startsWith('sqlite:') ? url : url.replaceAll(' ', '%20')))
  .superRefine(
    checkTlsOptions(
      (url) => url.startsWith('sqlite:') || (url.startsWith('postgres') ? readPostgresTls : readMySqlTls)(url),
    ),
  );

function isWellFormed(url: string): boolean {
  try {
    decodeURIComponent(new URL(url).password);
    return WELL_FORMED.test(url);
  } catch {
    return false;
  }
}

/** Percent-encodes a password that was pasted as it is. A Unix socket's URL has no host, so it gets `localhost`. */
function withEncodedPassword(url: string): string {
  const [, before, password = '', after = ''] = AROUND_PASSWORD.exec(url) ?? [];
  // The last `@` may belong to an option's value here, so the host is ambiguous.
  if (!before || /@[^@]*\/[^@]*\?\w+=/.test(password)) return url;
  const rest = after.replace(/^@\//, '@localhost/');
  return isWellFormed(before + password + rest)
    ? before + password + rest
    : before + encodeURIComponent(password) + rest;
}
