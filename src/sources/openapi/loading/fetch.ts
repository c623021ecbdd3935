import type { Call } from '../../../core/call.js';
import type { Redactor } from '../../../core/redaction/redactor.js';
import { ServiceClient } from '../../../platform/http-client/client.js';
import { ServiceError } from '../../../platform/http-client/errors.js';
import type { ServiceSettings } from '../../../platform/http-client/settings.js';
import type { ApiDocument } from '../document.js';
import type { OpenApiSettings } from '../settings.js';
import { loadDocument } from './load.js';

const FETCH_TIMEOUT_MS = 60_000;
/** Object stores answer 403 for a file that is not there. */
const NO_SUCH_FILE = [403, 404, 410];

/**
 * Nothing outside the document's origin is fetched, and each file gets its query, which may choose a branch.
 * Credentials are the service's: a document that is kept somewhere else is fetched without them.
 */
export function fetchDocument(
  name: string,
  settings: OpenApiSettings,
  redactor: Redactor,
  call: Call,
): Promise<ApiDocument> {
  const { origin, pathname, search } = new URL(settings.spec);
  const load = (credentials: Partial<ServiceSettings>): Promise<ApiDocument> => {
    const service = { ...credentials, baseUrl: new URL(`/${search}`, settings.spec).href };
    const client = new ServiceClient({ name, redactor, settings: () => service });
    const read = async (url: URL): Promise<Uint8Array> => {
      if (url.origin !== origin) throw new Error("It is outside the document's origin. Bundle it into one file.");
      const request = { method: 'GET', path: url.pathname + url.search, timeoutMs: FETCH_TIMEOUT_MS };
      return (await client.request(request, call)).body;
    };
    return loadDocument({ home: new URL(origin + pathname), read, mayPass }).finally(() => client.close());
  };

  const { baseUrl = origin, auth, apiKey, tls } = settings;
  if (new URL(baseUrl).origin !== origin) return load(tls?.ca ? { tls: { ca: tls.ca } } : {});
  if (auth || !apiKey) return load(settings);
  // Only the document can say how the key is sent, and a wrong guess may be refused where none is needed.
  return load({ ...settings, apiKey: undefined }).catch(() => load(settings));
}

function mayPass(failure: unknown): boolean {
  return failure instanceof ServiceError && !NO_SUCH_FILE.includes(failure.status ?? 0);
}
