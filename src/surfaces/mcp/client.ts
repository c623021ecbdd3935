import type { Principal } from '../../core/access/principal.js';
import type { Caller, Question } from '../../core/context.js';
import type { JsonObject } from '../../core/json.js';
import type { Capabilities, LogLevel } from '../../core/mcp-types.js';
import type { TraceCarrier } from '../../core/trace-context.js';
import { encodeMessage, invalidParams, isRequestId, type RpcRequest } from './jsonrpc.js';
import type { Reply } from './reply.js';

const LOG_LEVELS: readonly LogLevel[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

/** An MCP client, as a call sees it. The two eras differ only in how they send questions and set the log level. */
export abstract class Client implements Caller {
  constructor(
    readonly principal: Principal,
    readonly capabilities: Capabilities,
    protected request: RpcRequest,
    protected reply: Reply | undefined,
  ) {}

  abstract get logLevel(): LogLevel | undefined;
  abstract ask(question: Question): Promise<unknown>;

  get view(): Caller['view'] {
    return this.request.view;
  }

  get discovery(): Caller['discovery'] {
    return this.request.discovery;
  }

  get metadata(): JsonObject | undefined {
    return this.request.meta;
  }

  get headers(): TraceCarrier | undefined {
    return this.reply?.headers;
  }

  gatewayUrl(): string | undefined {
    return this.reply?.gatewayUrl?.();
  }

  progress(progress: number, total?: number, message?: string): void {
    const progressToken = this.request.meta?.progressToken;
    if (isRequestId(progressToken)) this.#notify('notifications/progress', { progressToken, progress, total, message });
  }

  log(level: LogLevel, data: unknown, logger?: string): void {
    const { logLevel } = this;
    if (logLevel && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel)) {
      this.#notify('notifications/message', { level, logger, data: data ?? null });
    }
  }

  #notify(method: string, params: object): void {
    if (this.reply?.streams && !this.reply.isCongested()) this.reply.send(encodeMessage(method, params));
  }
}

export function checkLogLevel(level: unknown): LogLevel {
  if (LOG_LEVELS.includes(level as LogLevel)) return level as LogLevel;
  throw invalidParams(`A log level is one of: ${LOG_LEVELS.join(', ')}.`);
}
