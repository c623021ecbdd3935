import { callerId, type Principal } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import type { Approvals, DecisionRecord, WaitingCall } from '../../core/middleware.js';
import type { StoredCall } from '../../platform/calls/record.js';
import type { StoredCalls } from '../../platform/calls/stored-calls.js';

const MAX_REASON_LENGTH = 1000;

/** Lists and decides pending calls. The local command has every role, because it could create any key anyway. */
export class Desk implements Approvals {
  constructor(
    private readonly calls: StoredCalls,
    private readonly onDecided: (decided: DecisionRecord) => void,
  ) {}

  async list(approver: Principal): Promise<WaitingCall[]> {
    const pending = await this.calls.pending(approver, approver.via === 'local' ? undefined : approver.roles);
    return pending.filter((call) => !isOwn(call, approver)).map(waitingCallOf);
  }

  async decide(approver: Principal, id: string, verdict: 'approve' | 'deny', reason?: string): Promise<void> {
    if (verdict !== 'approve' && verdict !== 'deny') {
      throw new ToolError('INVALID_INPUT', 'A decision is `approve` or `deny`.');
    }
    if (reason !== undefined && (typeof reason !== 'string' || reason.length > MAX_REASON_LENGTH)) {
      throw new ToolError('INVALID_INPUT', `The reason must be a string of up to ${MAX_REASON_LENGTH} characters.`);
    }
    const call = await this.calls.find(id);
    if (call && isOwn(call, approver))
      throw new ToolError('REFUSED', 'This is your own call. Someone else must decide.');
    if (call?.role === undefined || (approver.via !== 'local' && !approver.roles.includes(call.role))) {
      throw new ToolError('NOT_FOUND', 'No call with this id waits for you. It may have expired.');
    }
    const decision = { by: approver.id, isApproved: verdict === 'approve', reason: reason || undefined };
    if (!(await this.calls.decide(id, decision))) {
      throw new ToolError('EXPIRED', 'This call no longer waits: someone has decided it, or its caller withdrew it.');
    }
    const { isApproved } = decision;
    this.onDecided({ id, tool: call.tool, caller: call.caller, approver, isApproved, reason: decision.reason });
  }
}

/** A stored key and a configured key with the same name count as the same person. */
function isOwn({ caller }: StoredCall, approver: Principal): boolean {
  return callerId(caller) === callerId(approver);
}

export function waitingCallOf({ id, caller, tool, request, role = '', createdAt, expiresAt }: StoredCall): WaitingCall {
  return {
    id,
    caller: caller.id,
    via: caller.via,
    tool,
    arguments: request?.arguments,
    role,
    createdAt: new Date(createdAt).toISOString(),
    expiresAt: new Date(expiresAt).toISOString(),
  };
}
