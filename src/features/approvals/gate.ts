import { replaceFixed } from '../../core/access/argument-rules.js';
import { OWN_SOURCE } from '../../core/catalogue/entry.js';
import { isPattern } from '../../core/catalogue/overrides.js';
import { asSeenBy, type Tool } from '../../core/catalogue/tool.js';
import { ToolError } from '../../core/errors.js';
import type { Run } from '../../core/middleware.js';
import { quote } from '../../core/names.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { digestOfJson, type StoredCall } from '../../platform/calls/record.js';
import type { StoredCalls } from '../../platform/calls/stored-calls.js';
import type { Host } from '../../platform/plugin.js';

/** The role that must approve a tool's calls. A pattern such as `*` doesn't apply to the gateway's built-in tools. */
export function approverRoleOf({ rules, source }: Tool): string | undefined {
  const rule = rules.findLast(
    ({ pattern, settings }) => settings.approve !== undefined && (source !== OWN_SOURCE || !isPattern(pattern)),
  );
  return rule?.settings.approve as string | undefined;
}

/** Middleware that stores a call instead of running it, and lets the call through once it is approved. */
export function waitingForApproval(
  calls: StoredCalls,
  host: Host,
  announce: (call: StoredCall) => void,
): (tool: Tool, run: Run) => Run {
  return (tool, run) => {
    const role = approverRoleOf(tool);
    if (role === undefined) return run;
    return async (input, call) => {
      // An approved call runs by name, which would reach another tool or none.
      if (tool.entry.isUnregistered) {
        throw new ToolError(
          'REFUSED',
          `${quote(tool.name)} needs approval, so it must be registered before it is called.`,
        );
      }
      const { approval, principal } = call;
      const digest = digestOfJson(input);
      if (approval) {
        if (digest !== approval.digest) throw notRun('its arguments would now differ from those that were approved');
        approval.isSpent = true;
        return run(input, call);
      }
      const [stored, isNew] = await calls.hold(principal, tool.name, role, {
        input: call.givenInput,
        arguments: shownArguments(input, asSeenBy(tool, principal), host.redactor),
        digest,
        key: principal.via === 'key' ? (await host.keyOf(principal))?.digest : undefined,
        alone: call.caller.view?.source,
      });
      if (isNew) announce(stored);
      const { id } = stored;
      const state =
        stored.status === 'pending'
          ? `waits until someone with the role ${quote(role)} approves it`
          : 'has been approved';
      const message = `This call ${state}. It runs by itself, so don't send it again. For its outcome, use call_status with the id "${id}".`;
      throw new ToolError('APPROVAL_PENDING', message, { details: { id } });
    };
  };
}

export function notRun(why: string): ToolError {
  return new ToolError('REFUSED', `The call was approved, but has not run: ${why}.`);
}

/** Redacts only fixed values, which may be the gateway's secrets. An approver sees everything that the caller wrote. */
function shownArguments(input: unknown, { argumentRules }: Tool, redactor: Redactor): unknown {
  return replaceFixed(input, argumentRules, (value) => redactor.value(value));
}
