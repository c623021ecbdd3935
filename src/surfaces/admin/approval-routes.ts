import { z } from 'zod';
import { ToolError } from '../../core/errors.js';
import type { Approvals } from '../../core/middleware.js';
import type { Route } from '../../platform/http/route.js';
import type { PendingCalls } from './access-api.js';
import { type DataRoute, readInput } from './access-request.js';

const verdict = z.strictObject({
  id: z.string(),
  decision: z.enum(['approve', 'deny']),
  reason: z.string().trim().optional(),
});

/** An admin decides under their own identity, so the same rules apply as on the account page. */
export function approvalRoutes(route: DataRoute, approvals: () => Approvals | undefined): Route[] {
  return [
    route(
      'GET',
      '/approvals',
      async ({ principal }): Promise<PendingCalls> => ({ calls: (await approvals()?.list(principal)) ?? [] }),
    ),
    route('POST', '/approvals/decide', async ({ request, principal }) => {
      const { id, decision, reason } = await readInput(request, verdict);
      const desk = approvals();
      if (!desk) throw new ToolError('NOT_FOUND', 'No call waits for approval.');
      await desk.decide(principal, id, decision, reason);
      return { id };
    }),
  ];
}
