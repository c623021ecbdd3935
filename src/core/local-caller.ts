import { LOCAL, type Principal } from './access/principal.js';
import { Call } from './call.js';
import type { Caller, ToolContext } from './context.js';
import type { Outcome } from './outcome.js';
import type { Pipeline } from './pipeline.js';
import { cannotAsk } from './questions.js';

/** Runs a tool for code in this process, which passes any part of a context in place of a protocol. */
export async function callInProcess(
  pipeline: Pipeline,
  name: string,
  input: unknown,
  context: Partial<ToolContext>,
  principal: Principal = context.principal ?? (context.userId ? { ...LOCAL, id: context.userId } : LOCAL),
): Promise<Outcome> {
  const call = new Call(toCaller(context, principal));
  const { signal } = context;
  const stop = (): void => call.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  try {
    return await pipeline.callTool(name, input, call);
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}

function toCaller(context: Partial<ToolContext>, principal: Principal): Caller {
  const answerers = { elicitation: context.elicit, sampling: context.sample, roots: context.listRoots };
  return {
    principal,
    executionId: context.executionId,
    userId: context.userId,
    conversationId: context.conversationId,
    metadata: context.metadata,
    capabilities: context.capabilities ?? {
      ...(answerers.elicitation && { elicitation: { form: {}, url: {} } }),
      ...(answerers.sampling && { sampling: { tools: {} } }),
      ...(answerers.roots && { roots: {} }),
    },
    progress: context.progress,
    log: context.log,
    logLevel: context.log && 'debug',
    async ask({ kind, key, params }) {
      const answer = answerers[kind];
      if (!answer) throw cannotAsk(kind);
      return answer({ ...params, key } as never);
    },
  };
}
