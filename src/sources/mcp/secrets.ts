import { namesCredential, type Redactor } from '../../core/redaction/redactor.js';
import { registerSecrets } from '../../platform/http-client/credentials.js';
import type { McpServerSettings } from './settings.js';

/** Names such as `AUTH_ENABLED` and `MAX_TOKENS` hold these, and hiding them would spoil every result. */
const PLAIN_SETTING = /^(?:true|false|none|\d{1,7})$/i;

/** Tells the redactor every credential that a server's settings hold. */
export function registerServerSecrets(name: string, settings: McpServerSettings, redactor: Redactor): void {
  const { url = '', headers, tls, oauth, env } = settings;
  registerSecrets({ baseUrl: url, headers, tls }, redactor, name);
  if (oauth?.clientSecret) redactor.add(oauth.clientSecret, name);
  for (const [variable, value] of Object.entries(env)) {
    if (namesCredential(variable) && !PLAIN_SETTING.test(value)) redactor.add(value.trim(), name);
  }
}
