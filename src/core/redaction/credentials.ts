// Recognizes a credential: by the whole words of its name, by where it is put, or by looking generated.
import { unescape as percentDecode } from 'node:querystring';

const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** These words mark a credential anywhere in a name, even at the end of a longer word, as in `PGPASSWORD`. */
const CREDENTIAL_WORD = /(?:pass(?:word|wd|phrase|code)|secret|credential|(?:api|access|private|license)key)s?$|token$/;
/** These words mark a credential only at the end of a name: `AUTH_DOMAIN` and `PASS_THROUGH` are plain settings. */
const LAST_WORDS = wordSet(
  'key pass pwd pw pat pin auth authorization authentication bearer jwt cookie creds signature sig',
);
/** A name that ends in one of these says something about a credential, or identifies something else. */
const DESCRIBING_WORDS = wordSet(`
  id ids uuid guid sid arn name user username login email url uri endpoint host domain path file dir directory folder
  type kind mode format method scheme provider header prefix field enabled ttl expiry timeout length limit count
  version revision ref commit sha hash digest checksum fingerprint branch tag image model region zone
  owner account tenant subscription org organization team workspace project repo database db bucket page channel`);
/** Before the word `key`, these words mark an identifier rather than a credential. */
const PLAIN_KEYS = wordSet(`
  project issue space board repo component flag feature partition sort primary foreign unique range row object s3
  cache idempotency lookup group translation public publishable`);

const SWITCH = /^(?:true|false|yes|no|on|off|none|null)$/i;
const FILE_PATH = /^(?:~|\.{0,2}|[a-z]:)[/\\]/i;
const URL_IN_TEXT = /\b[a-z][a-z\d+.-]{0,30}:\/\/[^\s"'<>]+/gi;
/** `name=value`, `Name: Scheme value` or `"name": "value"`, as connection strings, headers and JSON have them. */
const PAIR = /(?<![\w-])([\w-]+)["']?\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|((?:(?:bearer|basic|token) +)?[^\s;&,"'{[]+))/gi;
const VENDOR_PREFIX = /^(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|hv[sb]\.|eyJ)[\w.-]{12,}$/;
const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => /[a-z]/.test(word));
}

/** Whether a setting, header or key with this name holds a credential. */
export function namesCredential(name: string): boolean {
  const words = wordsOf(name);
  const [last = '', previous = ''] = [words.at(-1)?.replace(/\d+$/, ''), words.at(-2)];
  if (DESCRIBING_WORDS.has(last) || (last === 'key' && PLAIN_KEYS.has(previous))) return false;
  return LAST_WORDS.has(last) || words.some((word, at) => isCredentialWord(word, words[at + 1]));
}

/** Whether a name relates to authentication at all, as `X-Auth-User` does. */
export function concernsSignIn(name: string): boolean {
  return wordsOf(name).some((word) => LAST_WORDS.has(word) || isCredentialWord(word));
}

function isCredentialWord(word: string, next = ''): boolean {
  return CREDENTIAL_WORD.test(word.replace(/\d+$/, '')) || (/^keys?$/.test(next) && CREDENTIAL_WORD.test(word + next));
}

/** Whether the name is that of an id or a plain setting, whose value is no secret however it looks. */
export function namesPlainSetting(name: string): boolean {
  const [last = '', previous = ''] = wordsOf(name).reverse();
  return DESCRIBING_WORDS.has(last) || (last === 'key' && previous !== 'primary' && PLAIN_KEYS.has(previous));
}

/** Whether the whole of `value` is one random token. A UUID is not counted, since most are ids. */
export function looksGenerated(value: string): boolean {
  if (VENDOR_PREFIX.test(value)) return true;
  // A slash belongs in base64, but beside a dot or a dash it makes a path.
  if (!/^(?:[\w.~-]+|[A-Za-z\d+/]+={0,2})$/.test(value) || /^[\da-f]{8}(?:-[\da-f]{4}){3}-/i.test(value)) return false;
  if (/\.[a-z]{2,5}$/.test(value) || (value.startsWith('/') && value.length < 32)) return false;
  return (value.match(/[A-Za-z\d]{11,}/g) ?? []).some((run) => {
    if (/^(?=.*\d)(?=.*[a-f])[\da-f]{20,}$/i.test(run)) return true;
    const pieces = run.match(PIECE) ?? [];
    const inWords = pieces.filter((piece) => piece.length > 3 && isWord(piece)).join('').length;
    const hasGibberish = pieces.some((piece) => piece.length > 7 && /\D/.test(piece) && !isWord(piece));
    return inWords < run.length * 0.5 && (pieces.length >= 5 || hasGibberish);
  });
}

function isWord(piece: string): boolean {
  const sounds = piece.replace(/sch|[cpst]h|pf|([a-z])\1/gi, (letters) => letters.charAt(0));
  return sounds.length <= 20 && /[aeiouy]/i.test(sounds) && !/[^aeiouy]{5}/i.test(sounds);
}

/** Whether ordinary data may hold this credential: it is short, or a number, or a word or two such as `admin123`. */
export function canOccurByChance(secret: string): boolean {
  if (secret.length >= 16) return false;
  if (secret.length < 8 || !/\p{L}/u.test(secret)) return true;
  const [, words = '', digits] = /^([\p{L} ._-]+)(\d*)!?$/u.exec(secret) ?? [];
  const pieces = words.match(PIECE) ?? [];
  const isPhrase = words !== '' && pieces.length <= 2 && pieces.every((piece) => piece.length <= 3 || isWord(piece));
  // A phrase that contains a word such as `key` or `secret` is unlikely to be ordinary data.
  return isPhrase && (!digits || secret.length < 12) && !(pieces.length > 1 && concernsSignIn(words));
}

/** The credentials that a setting holds: its whole value, or parts of a URL, a connection string or JSON. */
export function credentialsIn(name: string, setting: string): string[] {
  const value = setting.trim();
  const urls = value.match(URL_IN_TEXT) ?? [];
  const pairs = [...value.replace(URL_IN_TEXT, '').matchAll(PAIR)];
  const parts = [
    ...urls.flatMap(credentialsInUrl),
    ...pairs.flatMap(([, key = '', ...values]) => wholeCredential(key, values.join(''))),
  ];
  return [...wholeCredential(name, value), ...parts];
}

function wholeCredential(name: string, value: string): string[] {
  if (SWITCH.test(value)) return [];
  if (looksGenerated(value)) return namesPlainSetting(name) ? [] : [value];
  const hasScheme = /^(?:bearer|basic) +[\w.~+/-]+=*$/i.test(value) && looksGenerated(value.replace(/^\w+ +/, ''));
  const isPath = FILE_PATH.test(value) && /^[\w .~:@/\\-]+$/.test(value);
  return hasScheme || (namesCredential(name) && !isPath) ? partsOfCredential(name, value) : [];
}

/** The credentials on a command line, where a flag names the argument after it. */
export function credentialsInArguments(args: readonly string[]): string[] {
  return args.flatMap((argument, at) => {
    const [, ownFlag, value = argument] = /^(--?[\w.-]+)=(.*)$/s.exec(argument) ?? [];
    const flag = ownFlag ?? /^--?(?!no-)\w[\w.-]*$/.exec(args[at - 1] ?? '')?.[0];
    return !ownFlag && argument.startsWith('--') ? [] : credentialsIn(flag ?? '', value);
  });
}

/** A value that is known to be a credential, and each part of it that a service may echo alone. */
export function partsOfCredential(name: string, value: string): string[] {
  if (name.toLowerCase() === 'cookie') return [value, ...(value.match(/(?<==)[^;]{8,}/g) ?? [])];
  if (value.includes('-----BEGIN ')) return [value, ...(value.match(/^[A-Za-z\d+/=]{16,}(?=\s*$)/gm) ?? [])];
  const [, scheme = '', bare = ''] = /^([\w-]+) +(\S+)$/.exec(value.trim()) ?? [];
  const pair = scheme.toLowerCase() === 'basic' ? Buffer.from(bare, 'base64').toString() : '';
  return [value, bare, /:(.*)/.exec(pair)?.[1] ?? ''].filter(Boolean);
}

export function credentialsInUrl(text: string): string[] {
  // `URL` refuses what databases take, such as a list of hosts or a password with a bare `#`.
  const [, scheme = '', user = '', password, rest = text] =
    /^(.*?):\/\/([^:/?#]*)(?::([^/]*))?@(.*)$/s.exec(text) ?? [];
  const [path = '', query = ''] = rest.split(/[?;](.*)/s);
  // Over HTTP, a user name with no password is a token.
  const isToken = looksGenerated(user) || (!password && /^(?:git\+)?http/i.test(scheme) && !/^git$/.test(user));
  return [
    isToken ? percentDecode(user) : '',
    percentDecode(password ?? ''),
    // Webhooks and hosted MCP servers take their credential in the path. Elsewhere a random segment is an id.
    ...(/hook|mcp/i.test(path) ? path.split('/').slice(1).filter(looksGenerated) : []),
    ...[...new URLSearchParams(query.replaceAll(';', '&'))].flatMap(([key, value]) => credentialsIn(key, value)),
  ].filter(Boolean);
}
