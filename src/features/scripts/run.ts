import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { parseOwnJson } from '../../core/json.js';
import { describeFailure } from './failure.js';
import { InnerCalls, type Write } from './inner-calls.js';
import type { ScriptSettings } from './plugin.js';
import { runInThread } from './threads.js';

const SHOWN_WRITES = 20;
/** The fraction of a script's memory that a stored result may take. Parsing makes it several times larger. */
const RESULT_SHARE = 1 / 4;

const scriptCalls = new WeakSet<Call>();

/** Returns the script's result, or throws an error that says where it failed and which writes it had made. */
export async function runScript(code: string, call: Call, settings: ScriptSettings): Promise<unknown> {
  // Nested scripts could deadlock, with every thread waiting for a script that has no thread.
  for (let above = call.parent; above; above = above.parent) {
    if (scriptCalls.has(above))
      throw new ToolError('REFUSED', 'A script cannot run a script. Call the tools directly.');
  }
  scriptCalls.add(call);
  let stop: ToolError | undefined;
  call.onStop((reason) => {
    stop = reason;
  });
  call.reportsOwnStop = true;

  const inner = new InnerCalls(call, settings.memory * 2 ** 20 * RESULT_SHARE);
  const start = { type: 'start', code, ...settings } as const;
  const { json = 'null', failure, logs } = await runInThread(start, call, (request) => inner.serve(request));
  await inner.finish();
  if (!failure && !stop) return logs.length > 0 ? { result: parseOwnJson(json), logs } : parseOwnJson(json);

  const { writes } = inner;
  // A syntax error at the very end of the code is reported in the wrapper that follows it, so clamp the line.
  const line = failure?.line && Math.min(failure.line, code.split('\n').length);
  const cause = { line, column: failure?.column, message: (stop ? whyStopped(stop) : failure?.message) ?? '' };
  const parts = [describeFailure(cause, code), describeWrites(writes)];
  if (logs.length > 0) parts.push(`Logs:\n${logs.join('\n')}`);
  // Truncating the code or the error may split a surrogate pair, and some model APIs reject a lone surrogate.
  const message = parts.join('\n').toWellFormed();
  throw new ToolError(stop?.code ?? 'SCRIPT_FAILED', message, { details: { line, writes } });
}

/** Replaces a timeout's usual advice to retry, because a retry would repeat the script's writes. */
function whyStopped({ code, message }: ToolError): string {
  return code === 'TIMEOUT' ? `The script was stopped. ${message.split('. ')[0]}. Do less in one script.` : message;
}

function describeWrites(writes: readonly Write[]): string {
  if (writes.length === 0) return 'No writes had happened.';
  const lines = writes.slice(-SHOWN_WRITES).map(({ tool, arguments: input, outcome }) => {
    return `- ${tool} ${input}${outcome === 'OK' ? '' : ` (ended with ${outcome}, so check whether it took effect)`}`;
  });
  const earlier = new Map<string, number>();
  for (const { tool, outcome } of writes.slice(0, -SHOWN_WRITES)) {
    const kind = outcome === 'OK' ? tool : `${tool} that ended with ${outcome}`;
    earlier.set(kind, (earlier.get(kind) ?? 0) + 1);
  }
  const counts = [...earlier].map(([kind, count]) => `- ${count} earlier of ${kind}`);
  return ['These writes had already happened, and were not undone:', ...counts, ...lines].join('\n');
}
