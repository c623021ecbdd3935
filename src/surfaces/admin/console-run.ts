import { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { isObject, parseJson, stringifyJson } from '../../core/json.js';
import type { Outcome } from '../../core/outcome.js';
import type { Pipeline } from '../../core/pipeline.js';
import { readBody } from '../../platform/http/body.js';
import { whenClosed } from '../../platform/http/respond.js';
import { gatewayUrlOf, type Route } from '../../platform/http/route.js';
import type { RunLine } from './console-api.js';
import type { ConsoleQuestions } from './console-questions.js';

/** A client that falls further behind than this misses progress and logs, but never a question or the result. */
const MAX_UNREAD_BYTES = 1024 * 1024;

export function runRoute(
  pipeline: Pipeline,
  questions: ConsoleQuestions,
  resultJsonOf: (outcome: Outcome) => string,
): Route {
  return {
    method: 'POST',
    path: '/console/api/run',
    async handle({ request, response, principal }) {
      const body = parseJson(await readBody(request));
      const { name, input = {} } = isObject(body) ? body : ({} as Record<string, unknown>);
      if (typeof name !== 'string') throw new ToolError('INVALID_INPUT', 'Send { "name": TOOL, "input": … }.');

      const tell = (line: RunLine): void => {
        if ('question' in line || response.writableLength < MAX_UNREAD_BYTES)
          response.write(`${stringifyJson(line)}\n`);
      };
      const asked: string[] = [];
      const call: Call = new Call({
        capabilities: { elicitation: { form: {}, url: {} } },
        principal,
        headers: request.headers,
        logLevel: 'debug',
        gatewayUrl: () => gatewayUrlOf(request),
        progress: (progress, total, message) => tell({ progress: { progress, total, message } }),
        log: (level, data) => tell({ log: { level, data } }),
        ask: (question) =>
          new Promise((settle) => {
            const id = questions.open(call, question, settle);
            asked.push(id);
            tell({ question: { ...question.params, id } });
          }),
      });
      whenClosed(response, () => call.stop());
      response.writeHead(200, { 'content-type': 'application/x-ndjson', 'x-accel-buffering': 'no' }).flushHeaders();
      try {
        response.end(`{"result":${resultJsonOf(await pipeline.callTool(name, input, call))}}\n`);
      } finally {
        for (const id of asked) questions.withdraw(id);
      }
    },
  };
}
