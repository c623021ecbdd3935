// An older server sends its user to a page by failing the call with -32042, a code that 2026-07-28 forbids.
// Here the pages become questions. They need no state: the client's retry is the new call that the server expects.
import type { Question } from '../../../core/context.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import type { Capabilities } from '../../../core/mcp-types.js';
import { INVALID_REQUEST, MISSING_CAPABILITY, pagesRequiredBy } from '../../../platform/mcp-protocol.js';
import { RpcError, toRpcError } from '../jsonrpc.js';

const KEY_PREFIX = 'toolyard-page-';

/** Turns a -32042 failure into questions, or into an error if the client can't open pages. Other failures give none. */
export function pageQuestions(thrown: unknown, { elicitation }: Capabilities): Question[] | RpcError {
  const { code, message, extra } = toRpcError(thrown);
  const pages = pagesRequiredBy({ code, data: extra.data });
  if (pages.length === 0 || elicitation?.url) {
    return pages.map((page, index) => ({
      kind: 'elicitation',
      key: KEY_PREFIX + (index + 1),
      params: { ...page, mode: 'url' },
    }));
  }
  const links = pages.map(({ url }) => url).join(' and ');
  return new RpcError(MISSING_CAPABILITY, `${message} (Open ${links} and call again.)`, {
    data: { requiredCapabilities: { elicitation: { url: {} } } },
    httpStatus: 400,
  });
}

/** A client retries even when its user has said no, and the call must not run then. */
export function checkPagesAccepted(answers: JsonObject): void {
  for (const [key, answer] of Object.entries(answers)) {
    if (key.startsWith(KEY_PREFIX) && !(isObject(answer) && answer.action === 'accept')) {
      throw new RpcError(INVALID_REQUEST, 'The user did not agree to open the page that this call needs.');
    }
  }
}
