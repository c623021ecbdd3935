export type { Principal } from './core/access/principal.js';
export type { Call } from './core/call.js';
export type { ToolFilter } from './core/catalogue/catalogue.js';
export type { Entry } from './core/catalogue/entry.js';
export type { ToolStats } from './core/catalogue/stats.js';
export type { ToolContext } from './core/context.js';
export {
  type CompletionRequest,
  definePrompt,
  defineResource,
  defineTool,
  type HandlerResult,
  type PromptDefinition,
  type ResourceDefinition,
  type ToolMetadata,
  type ToolResult,
  type UnifiedToolDefinition,
} from './core/definitions.js';
export { type ErrorCode, type ErrorInfo, ToolError } from './core/errors.js';
export type { Hooks } from './core/hooks.js';
export { parseJson, stringifyJson } from './core/json.js';
export type { CallRecord } from './core/middleware.js';
export type { ExecutionResult } from './core/outcome.js';
export { type Outcome, outcomeOf } from './core/outcome.js';
export { ToolRegistry } from './core/registry.js';
export { foreignSchema } from './core/schema/json-schema.js';
export type { ToolTypes } from './core/tool-types.js';
export { createGateway, type Gateway, type GatewayOptions } from './gateway/gateway.js';
export { aiChatTool, contextStatsTool } from './gateway/ready-chat.js';
export {
  createToolRoutes,
  executeMcpTool,
  registerAsApiEndpoint,
  registerAsMcpTool,
  registerConnector,
  unifiedRegistry,
} from './gateway/ready-registry.js';
export { ServiceClient } from './platform/http-client/client.js';
export { ServiceError } from './platform/http-client/errors.js';
export { serviceFields } from './platform/http-client/settings.js';
export { encodeSegment } from './platform/http-client/url.js';
export { defineFeature, defineSource, type Feature, type Host, type Part, type Plugin } from './platform/plugin.js';
export { BaseConnector, type ToolDefinition } from './sources/connector/base-connector.js';
export type { HttpResponse, RequestOptions } from './sources/connector/http-client.js';
export type { ConnectorConfig } from './sources/connector/settings.js';
export { dbQueryTool } from './sources/sql/ready-tool.js';
export type { McpTransport, TransportOptions } from './surfaces/mcp/memory.js';
