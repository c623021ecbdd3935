// MCP's constants, shared by the gateway's server and its upstream clients.
import { isObject, type JsonObject } from '../core/json.js';

export const MODERN_VERSION = '2026-07-28';
export const NEWEST_LEGACY_VERSION = '2025-11-25';
/** The one version that has JSON-RPC batches. */
export const BATCH_VERSION = '2025-03-26';
export const LEGACY_VERSIONS: readonly string[] = [NEWEST_LEGACY_VERSION, '2025-06-18', BATCH_VERSION, '2024-11-05'];

/** MCP 2026-07-28 reserves these keys in `_meta`. */
export const RESERVED_PREFIX = 'io.modelcontextprotocol/';
export const META = {
  version: `${RESERVED_PREFIX}protocolVersion`,
  capabilities: `${RESERVED_PREFIX}clientCapabilities`,
  clientInfo: `${RESERVED_PREFIX}clientInfo`,
  logLevel: `${RESERVED_PREFIX}logLevel`,
  serverInfo: `${RESERVED_PREFIX}serverInfo`,
  subscriptionId: `${RESERVED_PREFIX}subscriptionId`,
} as const;

export const APPS_EXTENSION = `${RESERVED_PREFIX}ui`;
export const TASKS_EXTENSION = `${RESERVED_PREFIX}tasks`;
export const ELICITATION_COMPLETE = 'notifications/elicitation/complete';

export const QUESTION_METHODS = {
  elicitation: 'elicitation/create',
  sampling: 'sampling/createMessage',
  roots: 'roots/list',
} as const;

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const RESOURCE_NOT_FOUND = -32002;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
const URL_ELICITATION_REQUIRED = -32042;

/** Whether a client's capabilities, or those that a server asks of it, have the Tasks extension. */
export function hasTasks(capabilities: unknown): boolean {
  return (
    isObject(capabilities) && isObject(capabilities.extensions) && isObject(capabilities.extensions[TASKS_EXTENSION])
  );
}

/** Returns the URLs that a 2025-11-25 error asks the user to visit before the call is retried. */
export function pagesRequiredBy({ code, data }: JsonObject): JsonObject[] {
  const pages = code === URL_ELICITATION_REQUIRED && isObject(data) ? data.elicitations : undefined;
  return Array.isArray(pages) ? pages.filter((page) => isObject(page) && typeof page.url === 'string') : [];
}
