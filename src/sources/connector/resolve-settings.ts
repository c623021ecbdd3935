import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { valueOrThrow } from '../../core/schema/schema.js';
import type { ServiceSettings } from '../../platform/http-client/settings.js';
import { type ConnectorConfig, connectorSettings, type Timeout } from './settings.js';

const CREDENTIAL_KEYS = {
  basic: { username: 'username', password: 'password' },
  oauth: { clientId: 'client_id', clientSecret: 'client_secret', tokenUrl: 'token_url' },
} as Partial<Record<string, Record<string, string>>>;

/** Merges layers of settings, and later layers win. It also maps a secret's snake_case keys and flattens `values`. */
export function mergeConfig(...layers: (Readonly<JsonObject> | undefined)[]): ConnectorConfig {
  const merged: JsonObject = {};
  for (const { values, ...layer } of layers.map((layer) => layer ?? {})) {
    const given = { ...(values as JsonObject), apiUrl: layer.api_url, apiKey: layer.api_key, ...layer };
    const headers = { ...(merged.headers as JsonObject), ...(layer.headers as JsonObject) };
    Object.assign(merged, withoutUndefined(given), { headers });
  }
  return merged;
}

export function toServiceSettings(config: ConnectorConfig, name: string): ServiceSettings {
  const { apiUrl, apiKey, auth, oauth, headers, timeout, tls } = config;
  const fromSecret = Object.entries(CREDENTIAL_KEYS[auth?.type ?? ''] ?? {}).map(([field, key]) => [
    field,
    asText(config[key]),
  ]);
  const checked = connectorSettings.required({ apiUrl: true }).safeParse({
    apiUrl,
    apiKey: asText(apiKey),
    auth: auth && { ...withoutUndefined(Object.fromEntries(fromSecret)), ...auth },
    oauth,
    headers,
    timeout: spellTimeout(timeout),
    tls,
  });
  if (checked.success) return { ...checked.data, baseUrl: checked.data.apiUrl };
  return valueOrThrow(checked.error, 'UNAVAILABLE', `The settings of "${name}" are not valid`) as never;
}

export function toMilliseconds(timeout: Timeout): number {
  const { data, error } = connectorSettings.shape.timeout.unwrap().safeParse(spellTimeout(timeout));
  if (error)
    throw new ToolError('INTERNAL_ERROR', `${timeout} is not milliseconds, a duration such as 5s, or a preset.`);
  return data;
}

function spellTimeout(timeout: Timeout | undefined): string | undefined {
  return typeof timeout === 'number' ? `${timeout}ms` : timeout;
}

/** Vault returns an all-digit key as a number if it was stored as a JSON number. */
function asText(value: unknown): unknown {
  return typeof value === 'number' || typeof value === 'bigint' ? String(value) : value;
}

function withoutUndefined(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}
