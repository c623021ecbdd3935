import type { Call } from '../../core/call.js';
import type { Question } from '../../core/context.js';
import { ToolError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { ElicitRequest, SampleRequest } from '../../core/mcp-types.js';
import { QUESTION_METHODS } from '../../platform/mcp-protocol.js';

export const QUESTION_KINDS: ReadonlyMap<unknown, Question['kind']> = new Map(
  Object.entries(QUESTION_METHODS).map(([kind, method]) => [method, kind as Question['kind']]),
);

/** Puts a server's request to the caller, and gives the answer. */
export async function ask(call: Call, request: unknown, key?: string): Promise<unknown> {
  const { method, params } = isObject(request) ? request : { method: undefined, params: undefined };
  const question: object = { ...(params as object), key };
  switch (QUESTION_KINDS.get(method)) {
    case 'elicitation':
      return call.elicit(question as ElicitRequest);
    case 'sampling':
      return call.sample(question as SampleRequest);
    case 'roots':
      return call.listRoots(question);
    default:
      throw new ToolError('UPSTREAM_ERROR', `The MCP server asked for "${method}", which is no question that MCP has.`);
  }
}
