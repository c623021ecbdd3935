import { unescape as percentDecode } from 'node:querystring';
import { credentialsIn, credentialsInUrl, partsOfCredential } from '../../core/redaction/credentials.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { ServiceSettings } from './settings.js';

export function basicPair(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

/** The authentication header for static credentials. OAuth tokens are added separately. */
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
export function registerSecrets(settings: ServiceSettings, redactor: Redactor): void {
  const { auth, apiKey, tls } = settings;
  if (auth?.type === 'header' || auth?.type === 'query') redactor.addCarrier(auth.name);
  // Some services take their key as the user name, with no password.
  if (auth?.type === 'basic') redactor.add(auth.password, (auth.password ?? apiKey) ? undefined : auth.username);
  if (auth?.type === 'oauth') redactor.add(auth.clientSecret, ...credentialsInUrl(auth.tokenUrl));
  redactor.add(
    settings.oauth?.clientSecret,
    ...partsOfCredential('', apiKey ?? ''),
    ...partsOfCredential('', tls?.key ?? ''),
    ...partsOfCredential(...(credentialHeader(settings) ?? ['', ''])),
    ...credentialsInUrl(settings.baseUrl),
    ...Object.entries(settings.headers ?? {}).flatMap(([name, value]) => credentialsIn(name, value)),
  );
}

/** A prefix such as `token` is followed by a space, and a prefix such as `key=` is not. */
function withPrefix(prefix: string, key: string): string {
  return /[a-z\d]$/i.test(prefix) ? `${prefix} ${key}` : prefix + key;
}
