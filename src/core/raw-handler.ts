// User code can call any definition's handler, so that handler returns parsed values. Only the pipeline gets the raw
// handler.
import type { Call } from './call.js';
import type { HandlerResult, Untyped } from './definitions.js';
import { hasRawMember, withMembersParsed } from './raw-json.js';

type Handler = (input: Untyped, call: Call) => Promise<HandlerResult>;

const rawHandlers = new WeakMap<object, Handler>();

export function withParsedResult(raw: Handler): Handler {
  const handler: Handler = async (input, call) => {
    const returned: unknown = await raw(input, call);
    const { data } = returned as { data?: unknown };
    if (hasRawMember(data)) return { ...(returned as object), data: withMembersParsed(data) } as HandlerResult;
    return (hasRawMember(returned) ? withMembersParsed(returned) : returned) as HandlerResult;
  };
  rawHandlers.set(handler, raw);
  return handler;
}

export function rawHandlerOf(handler: object): Handler | undefined {
  return rawHandlers.get(handler);
}
