import { randomUUID } from 'node:crypto';
import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { Question } from '../../core/context.js';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject, parseJson } from '../../core/json.js';
import { readBody } from '../../platform/http/body.js';
import { sendJson } from '../../platform/http/respond.js';
import type { Route } from '../../platform/http/route.js';
import { checkAnswer } from '../../platform/mcp-answers.js';
import type { Affinity } from '../../platform/replicas/forwarder.js';

function fieldsIn(body: Buffer | string): JsonObject {
  const fields = parseJson(body);
  return isObject(fields) ? fields : {};
}

/** A question waits in the replica that its id names. */
export const answerAffinity: Affinity = { idIn: (_request, body) => String(fieldsIn(body).id), isLasting: () => false };

/** The questions that the console's runs wait on. */
export class ConsoleQuestions {
  readonly #open = new Map<unknown, { owner: string; question: Question; settle: (answer: unknown) => void }>();

  constructor(private readonly idPrefix = '') {}

  /** The caller must `withdraw` the id when the call ends. */
  open({ principal }: Call, question: Question, settle: (answer: unknown) => void): string {
    const id = this.idPrefix + randomUUID();
    this.#open.set(id, { owner: ownerOf(principal), question, settle });
    return id;
  }

  withdraw(id: unknown): void {
    this.#open.delete(id);
  }

  answerRoute(): Route {
    return {
      method: 'POST',
      path: '/console/api/answer',
      handle: async ({ request, response, principal }) => {
        const { id, answer } = fieldsIn(await readBody(request));
        if (typeof id !== 'string') throw new ToolError('INVALID_INPUT', 'Send { "id": QUESTION, "answer": … }.');
        const open = this.#open.get(id);
        if (open?.owner !== ownerOf(principal)) throw new ToolError('NOT_FOUND', 'This question is no longer open.');
        // An invalid answer leaves the question open, so that the user can correct it.
        await checkAnswer(open.question, answer);
        this.withdraw(id);
        open.settle(answer);
        sendJson(response, 200, '{"success":true,"data":null}');
      },
    };
  }
}
