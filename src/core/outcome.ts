import type { Timings } from './catalogue/stats.js';
import { borrowJoined, byteLengthOf, decode } from './chunks.js';
import type { HandlerResult, ToolResult, Untyped } from './definitions.js';
import { type ErrorInfo, ToolError, toToolError } from './errors.js';
import { isObject, type JsonObject, parseOwnJson, stringifyJson } from './json.js';
import type { ContentBlock } from './mcp-types.js';
import { hasRawMember, RawJson, withMembersParsed, writeMembers } from './raw-json.js';
import { MASK, type Redactor } from './redaction/redactor.js';

export interface ExecutionMetadata extends JsonObject, Partial<Timings> {
  executionId: string;
  toolName: string;
  /** Milliseconds. */
  duration: number;
  /** Set where a credential in the result was replaced by `[redacted]`. */
  redacted?: boolean;
}

/** What `execute` resolves to, and the body of a REST answer. */
export type ExecutionResult<Out = Untyped> = (
  | { success: true; data: Out; error?: undefined; content?: ContentBlock[] }
  | { success: false; data?: undefined; error: ErrorInfo; content?: ContentBlock[] }
) & { metadata: ExecutionMetadata };

/** How a call ended, with what each surface needs to answer. */
export interface Outcome {
  readonly result: ExecutionResult;
  /** The handler's own MCP content, where it gave that instead of data. */
  readonly native?: ToolResult | undefined;
  /** `native`, or else the data or the error, as JSON. It is written once, for whichever surface answers. */
  readonly json: string;
  /** What was thrown, for hooks and the log. */
  readonly thrown?: unknown;
}

/**
 * A successful outcome whose large parts are still unparsed upstream bytes. Reading `data`, `native` or `json` decodes
 * them.
 */
export class RawOutcome implements Outcome {
  readonly thrown = undefined;
  readonly result: ExecutionResult;
  /** `members` as JSON, without the braces. */
  readonly pieces: readonly (string | Buffer)[];
  #parsed: Outcome | undefined;

  /** `members` are the fields of the MCP result if `isNative` is set, and otherwise the fields of the data. */
  constructor(
    readonly members: JsonObject,
    readonly isNative: boolean,
    private readonly metadata: ExecutionMetadata,
  ) {
    this.pieces = writeMembers(members);
    this.result = new RawResult(this, metadata);
  }

  get parsed(): Outcome {
    if (this.#parsed) return this.#parsed;
    const value = withMembersParsed(this.members);
    const returned = this.isNative ? (value as unknown as ToolResult) : ({ success: true, data: value } as const);
    this.#parsed = outcomeOf(returned, this.metadata);
    return this.#parsed;
  }

  get native(): ToolResult | undefined {
    return this.isNative ? this.parsed.native : undefined;
  }

  get json(): string {
    return `{${decode(this.pieces)}}`;
  }
}

class RawResult {
  readonly success = true;
  readonly #outcome: RawOutcome;

  constructor(
    outcome: RawOutcome,
    readonly metadata: ExecutionMetadata,
  ) {
    this.#outcome = outcome;
  }

  get data(): Untyped {
    return this.#outcome.parsed.result.data;
  }

  get content(): ContentBlock[] | undefined {
    return this.#outcome.parsed.result.content;
  }
}

/** An outcome of plain values, for users' code. */
export function parsed(outcome: Outcome): Outcome {
  return outcome instanceof RawOutcome ? outcome.parsed : outcome;
}

/** Whether it has MCP content. Unlike `native`, this never parses it. */
export function isNative(outcome: Outcome): boolean {
  return outcome instanceof RawOutcome ? outcome.isNative : outcome.native !== undefined;
}

/** Whether its JSON may take more than `bytes`. It never converts the outcome to find out. */
export function mayExceed(bytes: number, outcome: Outcome): boolean {
  // A character is at most three bytes.
  return (outcome instanceof RawOutcome ? byteLengthOf(outcome.pieces) + '{}'.length : outcome.json.length * 3) > bytes;
}

/** The minimum that `copyOutcome` needs to rebuild an outcome. */
export interface OutcomeShape {
  readonly json: string;
  readonly native?: unknown;
  readonly result: { readonly success: boolean };
}

export function isToolResult(returned: unknown): returned is ToolResult {
  return isObject(returned) && isContent(returned.content) && !('success' in returned && 'data' in returned);
}

export function isContent(value: unknown): boolean {
  return Array.isArray(value) || (value instanceof RawJson && !value.isObject);
}

/** Reads a handler's return value, which in JavaScript may be anything. */
export function outcomeOf(returned: HandlerResult, metadata: ExecutionMetadata): Outcome {
  if (isToolResult(returned)) {
    if (hasRawMember(returned)) {
      const raw = new RawOutcome(returned, true, metadata);
      // An error's message is its text.
      return returned.isError ? raw.parsed : raw;
    }
    return { result: resultOfContent(returned, metadata), native: returned, json: stringifyJson(returned) };
  }
  if (returned?.metadata) Object.assign(metadata, parseOwnJson(stringifyJson(returned.metadata)), { ...metadata });
  if (returned?.success === true) {
    if (hasRawMember(returned.data)) return new RawOutcome(returned.data, false, metadata);
    return { result: { success: true, data: returned.data, metadata }, json: stringifyJson(returned.data) };
  }
  if (returned?.success === false) {
    const error = errorOf(returned.error);
    return { result: { success: false, error, metadata }, json: stringifyJson(error) };
  }
  throw new ToolError(
    'INVALID_OUTPUT',
    'The handler must return { success: true, data }, { success: false, error } or { content }.',
  );
}

export function failureOf(thrown: unknown, metadata: ExecutionMetadata): Outcome {
  const error = toToolError(thrown).info;
  try {
    return { result: { success: false, error, metadata }, json: stringifyJson(error), thrown };
  } catch (unwritable) {
    return failureOf(unwritable, metadata);
  }
}

/** Writes the JSON again, after hooks that may have edited the result in place. */
export function rewriteJson(outcome: Outcome): Outcome {
  const { native, result } = outcome;
  try {
    return { ...outcome, json: stringifyJson(native ?? (result.success ? result.data : result.error)) };
  } catch (thrown) {
    return failureOf(thrown, result.metadata);
  }
}

/** Builds an independent outcome by parsing `model.json`. */
export function copyOutcome(model: OutcomeShape, metadata: ExecutionMetadata): Outcome {
  const payload = parseOwnJson(model.json);
  if (model.native) return outcomeOf(payload as ToolResult, metadata);
  return outcomeOf(
    model.result.success ? { success: true, data: payload } : { success: false, error: payload as ErrorInfo },
    metadata,
  );
}

/** Sets `metadata.redacted` if anything had to be hidden. */
export function withoutSecrets(given: Outcome, redactor: Redactor): Outcome {
  if (redactor.isEmpty) return given;
  const isClean = given instanceof RawOutcome && !redactor.mayFindIn(borrowJoined(given.pieces));
  const outcome = isClean ? given : parsed(given);
  const { thrown, result } = outcome;
  const { metadata } = result;
  for (const key in metadata) {
    if (typeof metadata[key] === 'number' || key === 'executionId' || key === 'toolName') continue;
    const entry = { [key]: metadata[key] };
    const hidden = redactor.value(entry);
    if (hidden !== entry) Object.assign(metadata, hidden, { redacted: true });
  }
  if (isClean) return outcome;
  const json = redactor.json(outcome.json);
  // An upstream error is redacted when it is read, before it is truncated, so it may already hold the mask.
  if (json !== outcome.json || (result.error?.code === 'UPSTREAM_ERROR' && json.includes(MASK)))
    metadata.redacted = true;
  if (json === outcome.json) return outcome;
  const copy = copyOutcome({ ...outcome, json }, metadata);
  if (!(thrown instanceof Error) || !copy.result.error) return copy;
  // Hooks may forward errors to an error tracker, so the thrown error is redacted too.
  const { code, message } = copy.result.error;
  return {
    ...copy,
    thrown: Object.assign(new ToolError(code, message), { stack: redactor.forLog(thrown.stack ?? '') }),
  };
}

export function textOf(content: readonly ContentBlock[]): string {
  return content.flatMap((block) => (block?.type === 'text' ? [block.text] : [])).join('\n');
}

function resultOfContent(native: ToolResult, metadata: ExecutionMetadata): ExecutionResult {
  const { content, structuredContent, isError } = native;
  if (isError) {
    const error = { code: 'TOOL_ERROR', message: textOf(content) || 'The tool failed.', details: structuredContent };
    return { success: false, error, content, metadata };
  }
  if (structuredContent === undefined) return { success: true, data: native, metadata };
  return { success: true, data: structuredContent, content, metadata };
}

function errorOf(error: unknown): ErrorInfo {
  const {
    code = 'TOOL_ERROR',
    message = 'The tool failed.',
    details,
    retryAfter,
  } = isObject(error) ? error : ({ message: error } as JsonObject);
  return {
    code: String(code),
    message: String(message),
    ...(details !== undefined && { details }),
    ...(typeof retryAfter === 'number' && { retryAfter }),
  };
}
