import { approvals } from '../features/approvals/plugin.js';
import { audit } from '../features/audit/plugin.js';
import { cache } from '../features/cache/plugin.js';
import { confirm } from '../features/confirm/plugin.js';
import { describe } from '../features/describe/plugin.js';
import { lock } from '../features/lock/plugin.js';
import { metrics } from '../features/metrics/plugin.js';
import { results } from '../features/results/plugin.js';
import { scripts } from '../features/scripts/plugin.js';
import { search } from '../features/search/plugin.js';
import { tracing } from '../features/tracing/plugin.js';
import { chat } from '../sources/chat/plugin.js';
import { connectorEntries, connectors } from '../sources/connector/plugin.js';
import { jvm } from '../sources/jvm/plugin.js';
import { mcpServers } from '../sources/mcp/plugin.js';
import { modules } from '../sources/modules/plugin.js';
import { openApi } from '../sources/openapi/plugin.js';
import { databases } from '../sources/sql/plugin.js';

/**
 * The order matters, because each feature wraps those after it. A span then covers a confirmation, a bad jq filter is
 * refused before anyone confirms the call, and a cached call still needs confirmation and approval.
 */
export const BUILT_IN = [
  modules(connectorEntries),
  connectors,
  openApi,
  mcpServers,
  databases,
  chat,
  jvm,
  tracing,
  metrics,
  audit,
  search,
  describe,
  scripts,
  results,
  confirm,
  approvals,
  cache,
  lock,
] as const;
