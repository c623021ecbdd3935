// Reports a stored call's status, through a tool for models and a route for programs.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { type Entry, OWN_SOURCE } from '../../core/catalogue/entry.js';
import { defineTool } from '../../core/definitions.js';
import { stringifyJson } from '../../core/json.js';
import { type CallStatus, hasEnded, type StoredCall } from '../../platform/calls/record.js';
import type { StoredCalls } from '../../platform/calls/stored-calls.js';
import { sendJson } from '../../platform/http/respond.js';
import type { Route } from '../../platform/http/route.js';

export const STATUS_TOOL = 'call.status';
/** Many clients give up on a request after a minute. */
const MAX_WAIT_SECONDS = 50;
const POLL_MS = 250;

const NOTES: Partial<Record<CallStatus, string>> = {
  pending: "Nobody has decided yet. Don't send the call again.",
  denied: 'The call was denied, and has not run.',
  unknown:
    'The gateway stopped while the call ran, so its outcome is unknown. It will not run again. Check whether it took effect before you repeat it.',
};

function statusOf({ id, tool, status, decision, outcome }: StoredCall): object {
  const decided = decision && { decidedBy: decision.by, reason: decision.reason };
  return { id, tool, status, note: NOTES[status], ...decided, result: outcome?.result };
}

export function statusTool(calls: StoredCalls): Entry {
  const definition = defineTool({
    name: STATUS_TOOL,
    description: 'Gives the status of a call that answered APPROVAL_PENDING, and its result once it has run.',
    inputSchema: z.object({
      id: z.string().max(100),
      wait: z.number().min(0).optional().describe(`Seconds to wait for it to end, up to ${MAX_WAIT_SECONDS}.`),
    }),
    annotations: { readOnlyHint: true },
    metadata: { timeout: (MAX_WAIT_SECONDS + 10) * 1000 },
    async handler({ id, wait = 0 }, { principal, signal }) {
      for (const until = Date.now() + Math.min(wait, MAX_WAIT_SECONDS) * 1000; ; await sleep(POLL_MS, 0, { signal })) {
        const call = await calls.read(id, principal);
        if (hasEnded(call) || Date.now() >= until) return { success: true, data: statusOf(call) };
      }
    },
  });
  return { definition, source: OWN_SOURCE };
}

export function statusRoute(calls: StoredCalls): Route {
  return {
    method: 'GET',
    path: '/v1/calls/:id',
    async handle({ params, principal, response }) {
      const data = statusOf(await calls.read(params.id ?? '', principal));
      sendJson(response, 200, stringifyJson({ success: true, data }));
    },
  };
}
