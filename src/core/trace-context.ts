/** W3C Trace Context. HTTP headers and MCP's `_meta` have the same two names. */
export type TraceContext = { readonly traceparent: string; readonly tracestate?: string };
export type TraceCarrier = Readonly<Record<string, unknown>>;

/** A later version may add fields. Only the fields of version 00 are read. */
const TRACEPARENT = /^(?!ff|00.{53}-)[\da-f]{2}(-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2})(?:-|$)/;
const TRACESTATE = /^[\t\x20-\x7e]{1,512}$/;

/** Drops malformed values, as the standard requires. The rest is safe to put in a header. */
export function traceContextIn(carrier: TraceCarrier | undefined): TraceContext | undefined {
  if (typeof carrier?.traceparent !== 'string') return undefined;
  const fields = TRACEPARENT.exec(carrier.traceparent)?.[1];
  if (!fields) return undefined;
  const { tracestate } = carrier;
  return {
    traceparent: `00${fields}`,
    ...(typeof tracestate === 'string' && TRACESTATE.test(tracestate) && { tracestate }),
  };
}
