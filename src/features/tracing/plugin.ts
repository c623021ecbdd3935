import {
  type Context,
  context,
  createTraceState,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import type { Call } from '../../core/call.js';
import { type CallRecord, outcomeCode } from '../../core/middleware.js';
import { traceContextIn } from '../../core/trace-context.js';
import { defineFeature, type Feature } from '../../platform/plugin.js';
import { VERSION } from '../../platform/version.js';

/** Where every copy of the OpenTelemetry API looks for the SDK. Without an SDK, calls skip tracing altogether. */
const REGISTRATION = Symbol.for('opentelemetry.js.api.1');
const globals = globalThis as { [REGISTRATION]?: { trace?: unknown } };
const METHODS = { tool: 'tools/call', resource: 'resources/read', prompt: 'prompts/get' } as const;

/** Creates a span for each call, and runs the tool in that span's context. */
export const tracing = defineFeature({ key: 'tracing', open: openTracing });

function openTracing(): Feature {
  const spans = new WeakMap<Call, Span>();

  return {
    wrap(tool, run) {
      if (!globals[REGISTRATION]?.trace) return run;
      return (input, call) => {
        const span = startSpan({ kind: 'tool', name: tool.name, source: tool.source, call });
        spans.set(call, span);
        const { traceId, spanId, traceFlags, traceState } = span.spanContext();
        const traceparent = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
        call.trace = traceContextIn({ traceparent, tracestate: traceState?.serialize() }) ?? call.trace;
        return context.with(trace.setSpan(context.active(), span), run, undefined, input, call);
      };
    },
    record(record) {
      if (!globals[REGISTRATION]?.trace) return;
      const span = spans.get(record.call) ?? startSpan(record);
      // The message is left out: it can quote the caller's data.
      if (record.error) span.setAttribute('error.type', outcomeCode(record)).setStatus({ code: SpanStatusCode.ERROR });
      span.end();
    },
  };
}

function startSpan({ kind, name, source, call }: Pick<CallRecord, 'kind' | 'name' | 'source' | 'call'>): Span {
  // Resource URIs and unknown names come from the caller, and would create an unlimited number of span names.
  const isNamed = source !== undefined && kind !== 'resource';
  const attributes = {
    'mcp.method.name': METHODS[kind],
    ...(isNamed && { [`gen_ai.${kind}.name`]: name }),
    'toolyard.source': source,
    'toolyard.execution_id': call.executionId,
    'toolyard.parent_id': call.parent?.executionId,
  };
  return trace
    .getTracer('toolyard', VERSION)
    .startSpan(
      isNamed ? `${METHODS[kind]} ${name}` : METHODS[kind],
      { kind: SpanKind.SERVER, startTime: Date.now() - (performance.now() - call.stopwatch.startedAt), attributes },
      parentOf(call),
    );
}

/** If a span of the same trace is already active, such as the HTTP instrumentation's, it is the closer parent. */
function parentOf(call: Call): Context {
  const active = context.active();
  if (!call.trace) return active;
  const [, traceId = '', spanId = '', flags = ''] = call.trace.traceparent.split('-');
  if (trace.getSpanContext(active)?.traceId === traceId) return active;
  const traceState = createTraceState(call.trace.tracestate);
  return trace.setSpanContext(active, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    traceState,
    isRemote: true,
  });
}
