import type { Principal } from './access/principal.js';
import type { ToolContext } from './context.js';
import type { ErrorInfo } from './errors.js';
import type { JsonObject } from './json.js';
import type {
  Completion,
  ContentBlock,
  GetPromptResult,
  Icon,
  PromptArgument,
  ReadResourceResult,
  ResourceAnnotations,
  ToolAnnotations,
} from './mcp-types.js';
import type { Schema } from './schema/schema.js';

export type Awaitable<T> = T | Promise<T>;

// biome-ignore lint/suspicious/noExplicitAny: a tool that declares no types takes and gives anything.
export type Untyped = any;

/** MCP content, for a result that is more than data: images, audio, links, several parts. */
export interface ToolResult {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: JsonObject;
}

export type HandlerResult<Out = Untyped> =
  | { success: true; data?: Out; metadata?: JsonObject }
  | { success: false; error: ErrorInfo; metadata?: JsonObject }
  | ToolResult;

interface Described {
  name: string;
  title?: string;
  description?: string;
  icons?: Icon[];
  _meta?: JsonObject;
}

export interface ToolMetadata {
  /** Refuses anonymous callers, and hides the tool from them. */
  requiresAuth?: boolean;
  /** Calls a minute, for each caller. */
  rateLimit?: number;
  /** Milliseconds without a result or progress until the call fails. 60,000 by default. */
  timeout?: number;
  /** An MCP client that supports tasks gets a task immediately instead of after 5 seconds. */
  longRunning?: boolean;
  tags?: string[];
  examples?: { input: unknown; output?: unknown; description?: string }[];
  [other: string]: unknown;
}

/** The handler receives `In`. A caller sends `Sent`, which differs if the schema has defaults or transforms. */
export interface UnifiedToolDefinition<In = Untyped, Out = Untyped, Sent = unknown> extends Described {
  description: string;
  category?: string;
  /** Left out for a tool that takes nothing. */
  inputSchema?: Schema<In, Sent>;
  outputSchema?: Schema<Out>;
  annotations?: ToolAnnotations;
  metadata?: ToolMetadata;
  handler(input: In, context: ToolContext): Awaitable<HandlerResult<Out>>;
}

export interface CompletionRequest {
  /** The argument or template variable being typed. */
  name: string;
  /** What has been typed so far. */
  value: string;
  /** The arguments that are already filled in. */
  arguments: Record<string, string>;
}

interface Completable extends Described {
  metadata?: Pick<ToolMetadata, 'requiresAuth' | 'timeout'>;
  complete?(request: CompletionRequest, context: ToolContext): Awaitable<string[] | Completion>;
}

export interface ResourceAddress {
  uri: string;
  /** The values of a template's variables, decoded. */
  params: Record<string, string>;
}

export interface ResourceDefinition extends Completable {
  /** A fixed address, or a URI template such as `notes://{id}`. */
  uri: string;
  mimeType?: string;
  size?: number;
  annotations?: ResourceAnnotations;
  /** Returns text, bytes or MCP contents, or `undefined` if nothing exists at that URI. */
  read(address: ResourceAddress, context: ToolContext): Awaitable<string | Uint8Array | ReadResourceResult | undefined>;
  /** Called for each subscriber. Call `changed` on each change, and return the function that stops watching. */
  watch?(address: ResourceAddress & { principal: Principal }, changed: () => void): () => void;
}

export interface PromptDefinition extends Completable {
  arguments?: PromptArgument[];
  /** Gives one user message as text, or MCP messages. */
  render(args: Record<string, string>, context: ToolContext): Awaitable<string | GetPromptResult>;
}

export type Definition = UnifiedToolDefinition | ResourceDefinition | PromptDefinition;

export function defineTool<In = Untyped, Out = Untyped, Sent = unknown>(
  definition: UnifiedToolDefinition<In, Out, Sent>,
): UnifiedToolDefinition<In, Out, Sent> {
  return definition;
}

export function defineResource(definition: ResourceDefinition): ResourceDefinition {
  return definition;
}

export function definePrompt(definition: PromptDefinition): PromptDefinition {
  return definition;
}

/** Definitions are plain objects, so each kind is recognized by the function that it has. */
function hasFunction(value: unknown, name: string): boolean {
  return typeof value === 'object' && typeof (value as JsonObject | null)?.[name] === 'function';
}

export const isTool = (value: unknown): value is UnifiedToolDefinition => hasFunction(value, 'handler');
export const isResource = (value: unknown): value is ResourceDefinition => hasFunction(value, 'read');
export const isPrompt = (value: unknown): value is PromptDefinition => hasFunction(value, 'render');
