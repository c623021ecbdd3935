// Parses the TLS options of a MySQL URL, as the common clients write them.
import type { SslOptions } from 'mysql2';
import { splitTlsOptions } from '../../../platform/tls.js';

/** The mysql client's modes, from weakest to strictest. */
export const Mode = { disabled: 0, preferred: 1, required: 2, verifyCa: 3, verifyIdentity: 4 } as const;
const { disabled, preferred, required, verifyCa, verifyIdentity } = Mode;

export interface MySqlTls {
  mode: number;
  /** File paths, keyed by the Node TLS option that takes the file's contents. */
  files: Partial<Record<'ca' | 'cert' | 'key' | 'crl' | 'pfx', string>>;
  /** The driver's own TLS options, or the name of one of its built-in CA bundles. */
  driver: SslOptions | string;
}

/** The range of modes that one option allows. `usual` is its default, which another option can override. */
interface Demand {
  least?: number;
  most?: number;
  usual?: number;
  /** Replaces `most` when no CA is given. Only options that turn off the host name check set this. */
  mostWithoutAuthority?: number;
}

const exactly = (mode: number): Demand => ({ least: mode, most: mode });
const either = (yes: Demand, no: Demand = {}): Record<string, Demand> => ({ true: yes, false: no });

const ANY_NAME: Demand = { most: verifyCa, mostWithoutAuthority: verifyCa };

/** Names and values are normalized to lower case, without `-` and `_`. */
const SWITCHES: Record<string, Record<string, Demand>> = {
  sslmode: {
    disabled: exactly(disabled),
    preferred: exactly(preferred),
    required: exactly(required),
    verifyca: exactly(verifyCa),
    verifyidentity: exactly(verifyIdentity),
    // MariaDB's JDBC driver, .NET, and hosts that borrow PostgreSQL's words.
    disable: exactly(disabled),
    none: exactly(disabled),
    prefer: exactly(preferred),
    require: exactly(required),
    trust: exactly(required),
    verifyfull: exactly(verifyIdentity),
  },
  // MariaDB's clients.
  ssl: either({ least: required, usual: verifyIdentity }, exactly(disabled)),
  skipssl: either(exactly(disabled)),
  sslverifyservercert: either({ least: verifyIdentity }, { ...ANY_NAME, mostWithoutAuthority: required }),
  // JDBC.
  usessl: either({ least: required }, exactly(disabled)),
  requiressl: either({ least: required }),
  verifyservercertificate: either({ least: verifyCa }, { most: required }),
  trustservercertificate: either({ most: required }),
  disablesslhostnameverification: either(ANY_NAME),
  // Prisma.
  sslaccept: { strict: exactly(verifyIdentity), acceptinvalidcerts: exactly(required) },
  // Go.
  tls: {
    ...either(exactly(verifyIdentity), exactly(disabled)),
    skipverify: exactly(required),
    preferred: exactly(preferred),
  },
  // Python.
  ssldisabled: either(exactly(disabled)),
  sslverifycert: either({ least: verifyCa }, { most: required }),
  sslverifyidentity: either({ least: verifyIdentity }, ANY_NAME),
  sslcheckhostname: either({ least: verifyIdentity }, ANY_NAME),
};

const FILES: Record<string, keyof MySqlTls['files']> = {
  sslca: 'ca',
  serversslcert: 'ca',
  sslcert: 'cert',
  sslkey: 'key',
  sslcrl: 'crl',
  sslidentity: 'pfx',
};
const VERSION_LISTS = ['tlsversion', 'tlsversions', 'enabledtlsprotocols', 'enabledsslprotocolsuites'];
const BOOLEANS: Record<string, string> = {
  '': 'true',
  1: 'true',
  on: 'true',
  yes: 'true',
  0: 'false',
  off: 'false',
  no: 'false',
};

const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, '');

/** Throws if an option is unsupported or contradicts another. */
export function readMySqlTls(url: string): MySqlTls {
  const { options } = splitTlsOptions(url);
  const hasKey = options.some(([name]) => plain(name) === 'sslkey');
  const demands = new Map<string, Demand>();
  const files: MySqlTls['files'] = {};
  const driver: SslOptions = {};
  let profile: string | undefined;

  for (const [name, value] of options) {
    const key = plain(name);
    // In Prisma's URLs, `sslcert` names the CA and not a client certificate.
    const file = name === 'sslcert' && !hasKey ? 'ca' : FILES[key];
    if (file) {
      files[file] = value;
      demands.set(name, { usual: file === 'ca' ? verifyCa : required });
    } else if (key === 'ssl' && value.trim().startsWith('{')) {
      const given = parseDriverOptions(value);
      Object.assign(driver, given);
      demands.set(name, demandOfDriverOptions(given));
    } else if (key === 'ssl' && /^"?Amazon RDS"?$/.test(value)) {
      profile = 'Amazon RDS';
      demands.set(name, { least: verifyCa });
    } else if (key === 'sslpassword') driver.passphrase = value;
    else if (key === 'sslcipher') driver.ciphers = value;
    else if (VERSION_LISTS.includes(key)) Object.assign(driver, versionRange(name, value));
    else demands.set(`${name}=${value}`, demandOfSwitch(name, value));
  }
  // With `useSsl`, MariaDB's JDBC driver verifies the certificate, whereas MySQL's driver does not.
  if (url.startsWith('mariadb:') && options.some(([name]) => plain(name) === 'usessl')) {
    demands.set('', { usual: verifyIdentity });
  }

  return { mode: modeMeeting(demands, Boolean(files.ca || driver.ca || profile)), files, driver: profile ?? driver };
}

function modeMeeting(demands: Map<string, Demand>, hasAuthority: boolean): number {
  const all = [...demands].map(([option, demand]) => {
    const { least = disabled, most = verifyIdentity, usual = preferred, mostWithoutAuthority = most } = demand;
    return { option, least, usual, most: hasAuthority ? most : mostWithoutAuthority };
  });
  for (const strict of all) {
    const lax = all.find(({ most }) => most < strict.least);
    if (lax) throw new Error(`The TLS options \`${strict.option}\` and \`${lax.option}\` contradict each other.`);
  }
  const wanted = Math.max(preferred, ...all.flatMap(({ least, usual }) => [least, usual]));
  const mode = Math.min(wanted, ...all.map(({ most }) => most));
  // Anyone can get a certificate from a public CA, so without a private CA the host name must be verified.
  const needsName = !hasAuthority && ![...demands.values()].some((demand) => demand.mostWithoutAuthority);
  return mode === verifyCa && needsName ? verifyIdentity : mode;
}

function demandOfSwitch(name: string, value: string): Demand {
  const meanings = Object.hasOwn(SWITCHES, plain(name)) && SWITCHES[plain(name)];
  if (!meanings) {
    throw new Error(
      `The TLS option \`${name}\` is not understood. Use \`ssl-mode\`, \`ssl-ca\`, \`ssl-cert\` and \`ssl-key\`.`,
    );
  }
  const word = plain(value);
  const found = Object.entries(meanings).find(([known]) => known === (BOOLEANS[word] ?? word));
  if (found) return found[1];
  throw new Error(
    `This value of \`${name}\` is not understood. Use \`ssl-mode\` with DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY.`,
  );
}

const DRIVER_OPTIONS =
  /^(ca|cert|key|pfx|passphrase|crl|ciphers|ecdhCurve|sigalgs|secureOptions|m(in|ax)Version|rejectUnauthorized|verifyIdentity)$/;

function parseDriverOptions(json: string): SslOptions {
  let options: SslOptions;
  try {
    options = JSON.parse(json);
  } catch {
    // The parser's message would quote the text, which may hold a key.
    throw new Error('`ssl` is not valid JSON. Write it as in `ssl={"rejectUnauthorized":true}`.');
  }
  const unknown = Object.keys(options).find((name) => !DRIVER_OPTIONS.test(name));
  if (unknown) throw new Error(`The key \`${unknown}\` in \`ssl\` is not understood.`);
  return options;
}

function demandOfDriverOptions(options: SslOptions): Demand {
  if (options.rejectUnauthorized === false) return exactly(required);
  if (options.verifyIdentity === false) return { ...ANY_NAME, least: verifyCa };
  return { least: options.verifyIdentity ? verifyIdentity : verifyCa };
}

function versionRange(name: string, list: string): SslOptions {
  const versions = list.split(',').map((version) => version.trim().replace(/\.0$/, ''));
  if (!versions.every((version) => /^TLSv1(\.[123])?$/.test(version))) {
    throw new Error(`\`${name}\` must list versions such as TLSv1.2,TLSv1.3.`);
  }
  return { minVersion: versions.sort()[0], maxVersion: versions.at(-1) };
}
