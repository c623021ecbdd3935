import { unescape as percentDecode } from 'node:querystring';
import { namesCredential, type Redactor } from '../../core/redaction/redactor.js';
import type { ServiceSettings } from './settings.js';

export function basicPair(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

/** The header that signs a request in, where the settings alone give one. */
export function credentialHeader({
  auth,
  apiKey,
  baseUrl,
}: ServiceSettings): [name: string, value: string] | undefined {
  // A key that was read from a file often ends in a line break.
  const key = apiKey?.trim();
  if (auth?.type === 'basic') return ['authorization', `Basic ${basicPair(auth.username, auth.password ?? key ?? '')}`];
  if (key && auth?.type === 'header') return [auth.name.toLowerCase(), withPrefix(auth.prefix ?? '', key)];
  if (key && (auth?.type ?? 'bearer') === 'bearer') return ['authorization', `Bearer ${key.replace(/^Bearer +/i, '')}`];

  const url = URL.parse(baseUrl);
  if (!url?.username && !url?.password) return undefined;
  return ['authorization', `Basic ${basicPair(percentDecode(url.username), percentDecode(url.password))}`];
}

/** Tells the redactor every credential that the settings hold. */
export function registerSecrets(settings: ServiceSettings, redactor: Redactor, sourceName: string): void {
  const { auth, apiKey, tls } = settings;
  const secrets = [
    ...headerSecrets('', apiKey ?? ''),
    auth?.type === 'basic' ? auth.password : undefined,
    // Some services take their key as the user name, with no password.
    auth?.type === 'basic' && !(auth.password ?? apiKey) ? auth.username : undefined,
    ...(auth?.type === 'oauth' ? [auth.clientSecret, ...urlSecrets(auth.tokenUrl)] : []),
    tls?.key,
    ...(tls?.key?.match(/^[A-Za-z\d+/=]{16,}(?=\s*$)/gm) ?? []),
    ...urlSecrets(settings.baseUrl),
    ...headerSecrets(...(credentialHeader(settings) ?? ['', ''])),
    ...Object.entries(settings.headers ?? {}).flatMap(([name, value]) =>
      namesCredential(name) ? headerSecrets(name, value) : [],
    ),
  ];
  for (const secret of secrets) if (secret) redactor.add(secret.trim(), sourceName);
}

/** A prefix that is a word, such as `token`, is a scheme, and a space follows it. */
function withPrefix(prefix: string, key: string): string {
  return /[a-z\d]$/i.test(prefix) ? `${prefix} ${key}` : prefix + key;
}

/** The value, and each part of it that a service may echo alone. */
export function headerSecrets(name: string, value: string): (string | undefined)[] {
  if (name.toLowerCase() === 'cookie') return [value, ...(value.match(/(?<==)[^;]{8,}/g) ?? [])];
  const [, scheme, bare] = /^([\w-]+) +(\S+)$/.exec(value.trim()) ?? [];
  const pair = bare && scheme?.toLowerCase() === 'basic' ? Buffer.from(bare, 'base64').toString() : '';
  return [value, bare, /:(.*)/.exec(pair)?.[1]];
}

function urlSecrets(text: string): string[] {
  const url = URL.parse(text);
  if (!url) return [];
  const values = [...url.searchParams].filter(([key]) => namesCredential(key)).map(([, value]) => value);
  // A user name that stands alone, or is as long as a token, is one.
  const username = !url.password || url.username.length >= 16 ? url.username : '';
  return [percentDecode(username), percentDecode(url.password), ...values];
}
