import { z } from 'zod';
import { compileOverrides, isPattern, type ToolOverride } from '../../core/catalogue/overrides.js';
import { type AuthSettings, roleNamesOf, unknownRoleMessage } from '../../platform/auth/settings.js';
import { StoredCalls } from '../../platform/calls/stored-calls.js';
import { httpUrl, section } from '../../platform/config/fields.js';
import { defineFeature } from '../../platform/plugin.js';
import { Desk } from './desk.js';
import { waitingForApproval } from './gate.js';
import { Runner } from './runner.js';
import { STATUS_TOOL, statusRoute, statusTool } from './status.js';
import { Webhook } from './webhook.js';

/** `tools.call` and `tools.read` only forward to another tool, and the status tool is how a caller reads a decision. */
const NEVER_WAITING = ['tools.call', 'tools.read', STATUS_TOOL];

export const approvals = defineFeature({
  key: 'approvals',
  schema: section({
    webhook: httpUrl.optional().describe('Gets a POST for each new call that waits.'),
  })
    .prefault({})
    .describe('Calls that wait for approval. `overrides.NAME.approve` says which.'),
  overrides: { approve: z.string().optional().describe('Each call waits until someone else with this role approves.') },
  checkOverrides,
  open(settings, host) {
    const calls = new StoredCalls(host.store);
    // The status route always exists, so that stored calls stay readable after the last `approve` is removed. `accepts`
    // returns false so that every reload opens the feature again with the new overrides.
    const always = { routes: [statusRoute(calls)], accepts: () => false };
    if (!Object.values(host.overrides).some(({ approve }) => approve !== undefined)) return always;

    const runner = new Runner(calls, host);
    const webhook = new Webhook(settings.webhook, host.log);
    return {
      ...always,
      entries: [statusTool(calls)],
      wrap: waitingForApproval(calls, host, (call) => webhook.announce(call)),
      approvals: new Desk(calls, (decided) => {
        for (const feature of host.inventory.features) feature.decided?.(decided);
        runner.wake();
      }),
      start: () => runner.start(),
      close() {
        runner.stop();
        return webhook.close();
      },
    };
  },
});

function checkOverrides(overrides: Record<string, ToolOverride>, auth: AuthSettings | undefined): void {
  const roles = roleNamesOf(auth);
  for (const { pattern, settings, matches } of compileOverrides(overrides)) {
    const role = settings.approve as string | undefined;
    if (role === undefined) continue;
    const place = `overrides.${pattern}.approve`;
    if (!roles.includes(role)) throw new Error(`${place}: ${unknownRoleMessage(role, roles)}`);
    if (!isPattern(pattern) && NEVER_WAITING.some(matches)) {
      throw new Error(`${place}: This tool can't wait for approval. Name the tools that do the work instead.`);
    }
  }
}
