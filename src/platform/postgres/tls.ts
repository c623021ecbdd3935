// Interprets the TLS options of a PostgreSQL URL, and the matching environment variables, as libpq and psql do.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { z } from 'zod';
import { checkHostName, serverName, splitTlsOptions } from '../tls.js';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
const version = z.enum(['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3']).optional();

const tlsOptions = z.strictObject({
  sslmode: z.enum(MODES).optional(),
  sslrootcert: z.string().optional(),
  sslcrl: z.string().optional(),
  sslcert: z.string().optional(),
  sslkey: z.string().optional(),
  sslpassword: z.string().optional(),
  sslcertmode: z.enum(['allow', 'disable']).optional(),
  sslsni: z.enum(['0', '1']).optional(),
  sslnegotiation: z.enum(['postgres', 'direct']).optional(),
  sslcompression: z.enum(['0', '1']).optional(),
  ssl_min_protocol_version: version,
  ssl_max_protocol_version: version,
  channel_binding: z.enum(['disable', 'prefer', 'require']).optional(),
  gssencmode: z.enum(['disable', 'prefer']).optional(),
});

export type PostgresTls = z.output<typeof tlsOptions> & { sslmode: (typeof MODES)[number] };

/** Other ways to write a mode. The first three are libpq's, and the rest node-postgres's. */
const MODE_SPELLINGS = new Map([
  ['ssl=true', 'require'],
  ['requiressl=1', 'require'],
  ['requiressl=0', 'prefer'],
  ['ssl=1', 'verify-full'],
  ['ssl=0', 'disable'],
  ['ssl=false', 'disable'],
  ['ssl=no-verify', 'require'],
  ['sslmode=no-verify', 'require'],
]);

/** Throws if an option is unsupported or contradicts another. */
export function readPostgresTls(url: string): PostgresTls {
  const variables = Object.keys(tlsOptions.shape)
    .map((name) => [name, process.env[variableFor(name)]])
    .filter(([, value]) => value);
  const given = [...variables, ...splitTlsOptions(url).options].map(([name, value]) => {
    const mode = MODE_SPELLINGS.get(`${name}=${value}`);
    return mode ? ['sslmode', mode] : [name, value];
  });
  const { data, error } = tlsOptions.safeParse(Object.fromEntries(given));
  if (error) throw new Error(error.issues.map(explain).join(' '));

  const trustsSystem = data.sslrootcert === 'system';
  const sslmode = data.sslmode ?? (trustsSystem ? 'verify-full' : 'prefer');
  if (trustsSystem && sslmode !== 'verify-full') throw new Error('`sslrootcert=system` needs `sslmode=verify-full`.');
  if (data.sslnegotiation === 'direct' && MODES.indexOf(sslmode) < MODES.indexOf('require')) {
    throw new Error('`sslnegotiation=direct` needs `sslmode=require` or stricter.');
  }
  return { ...data, sslmode };
}

function variableFor(option: string): string {
  return `PG${option.replaceAll('_', '').toUpperCase()}`;
}

function explain(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') {
    return `The TLS option \`${issue.keys[0]}\` is not understood. Use \`sslmode\`, \`sslrootcert\`, \`sslcert\` and \`sslkey\`.`;
  }
  const name = String(issue.path[0]);
  const values = issue.code === 'invalid_value' ? issue.values : [];
  return `\`${name}\`, or ${variableFor(name)}, must be one of ${values.join(', ')}.`;
}

/** Reads the files for each connection, so that a renewed certificate needs no restart. */
export function handshakeOptions(tls: PostgresTls, host: string): ConnectionOptions {
  const ca = tls.sslrootcert === 'system' ? systemAuthorities() : readFile(tls.sslrootcert, 'root.crt');
  const cert = tls.sslcertmode === 'disable' ? undefined : readFile(tls.sslcert, 'postgresql.crt');
  // Anyone can get a certificate from a public CA, so without a root certificate the host name must be verified.
  const checksName = tls.sslmode === 'verify-full' || !ca;
  return {
    host,
    servername: tls.sslsni === '0' ? undefined : serverName(host),
    ALPNProtocols: ['postgresql'],
    minVersion: tls.ssl_min_protocol_version,
    maxVersion: tls.ssl_max_protocol_version,
    ca,
    crl: ca && readFile(tls.sslcrl, 'root.crl'),
    cert,
    key: cert && readFile(tls.sslkey, 'postgresql.key'),
    passphrase: tls.sslpassword,
    rejectUnauthorized: ca !== undefined || tls.sslmode.startsWith('verify'),
    checkServerIdentity: checksName ? checkHostName : () => undefined,
  };
}

/** Returns undefined if `SSL_CERT_FILE` is not set, which selects Node's built-in CAs. */
function systemAuthorities(): Buffer | undefined {
  return process.env.SSL_CERT_FILE ? readFileSync(process.env.SSL_CERT_FILE) : undefined;
}

/** A named file must exist. If no file is named, this reads libpq's default file if there is one. */
function readFile(named: string | undefined, usualName: string): Buffer | undefined {
  if (named) return readFileSync(named);
  const { APPDATA } = process.env;
  const usual = APPDATA ? join(APPDATA, 'postgresql', usualName) : join(homedir(), '.postgresql', usualName);
  return existsSync(usual) ? readFileSync(usual) : undefined;
}
