import type { Principal } from '../../../core/access/principal.js';
import type { Question } from '../../../core/context.js';
import { messageOf, ToolError } from '../../../core/errors.js';
import type { LogLevel } from '../../../core/mcp-types.js';
import { checkAnswer } from '../../../platform/mcp-answers.js';
import { Client } from '../client.js';
import { encodeMessage, type RpcRequest, type RpcResponse } from '../jsonrpc.js';
import type { Reply } from '../reply.js';
import type { LegacySession } from './session.js';

/** The client of one request in a session. Questions reach it as requests from the server. */
export class SessionClient extends Client {
  declare protected reply: Reply;
  #asked: { id: string; via: Reply }[] | undefined;

  constructor(
    private readonly session: LegacySession,
    principal: Principal,
    request: RpcRequest,
    reply: Reply,
  ) {
    super(principal, session.capabilities, request, reply);
  }

  get logLevel(): LogLevel | undefined {
    return this.session.initialized ? this.session.logLevel : undefined;
  }

  async ask(question: Question): Promise<unknown> {
    const response = await new Promise<RpcResponse | ToolError>((settle) => {
      this.#asked ??= [];
      this.#asked.push(this.session.ask(question, this.reply, settle));
    });
    if (response instanceof ToolError) throw response;
    if (response.error) throw new ToolError('CANNOT_ASK', `The client did not answer: ${messageOf(response.error)}`);
    await checkAnswer(question, response.result);
    return response.result;
  }

  completionNotifier(): (elicitationId: string) => void {
    return this.session.completionNotifier(this.reply);
  }

  /** Cancels the open questions of a call that has ended. If its reply is closed, `detour` carries the cancellations. */
  withdrawQuestions(detour?: Reply): void {
    for (const { id, via } of this.#asked ?? []) {
      const wasOpen = this.session.settle(id, new ToolError('CANCELLED', 'The call has ended.'));
      if (wasOpen) (detour ?? via).send(encodeMessage('notifications/cancelled', { requestId: id }));
    }
  }
}
