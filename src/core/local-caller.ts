import { LOCAL, type Principal } from './access/principal.js';
import { CALL, Call } from './call.js';
import type { Caller, ToolContext } from './context.js';
import { cannotAsk } from './questions.js';

/** Builds a call from the partial context that local code passes. A handler's own context makes a child call. */
export function callFrom(context: Partial<ToolContext & Pick<Call, typeof CALL>>, principal?: Principal): Call {
  const parent = context[CALL];
  const answerers = { elicitation: context.elicit, sampling: context.sample, roots: context.listRoots };
  const caller: Caller = {
    principal: principal ?? context.principal ?? (context.userId ? { ...LOCAL, id: context.userId } : LOCAL),
    executionId: context.executionId === parent?.executionId ? undefined : context.executionId,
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
    logLevel: parent ? parent.caller.logLevel : context.log && 'debug',
    gatewayUrl: parent?.caller.gatewayUrl?.bind(parent.caller),
    completionNotifier: parent?.caller.completionNotifier?.bind(parent.caller),
    async ask({ kind, key, params }) {
      const answer = answerers[kind];
      if (!answer) throw cannotAsk(kind);
      return answer({ ...params, key } as never);
    },
  };
  return new Call(caller, parent);
}
