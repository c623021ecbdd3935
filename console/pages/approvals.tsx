import { useState } from 'preact/hooks';
import { escapeHidden, escapeHiddenInLines } from '../../src/core/text';
import type { PendingCalls } from '../../src/surfaces/admin/access-api';
import { dateAndTime, pretty } from '../format';
import { useApi } from '../hooks';
import type { Overview } from '../types';
import { Outcome } from '../ui/outcome';
import { Empty, Pending, Problem } from '../ui/parts';
import { useAction } from '../use-action';

function WaitingCall({ call }: { call: PendingCalls['calls'][number] }) {
  const [reason, setReason] = useState('');
  const [outcome, setOutcome] = useState<string>();
  const { post, problem } = useAction();
  const decide = (decision: string, done: string) => () =>
    post('approvals/decide', { id: call.id, decision, reason }, () => setOutcome(done));
  // This is not a <form>, so that pressing Enter in the reason field can't approve the call.
  return (
    <article class="card padded waiting-call" aria-label={call.tool}>
      <div>
        <h2 class="mono name">{escapeHidden(call.tool)}</h2>
        <p class="muted">
          Asked by <strong>{escapeHidden(call.caller)}</strong> ({call.via}). It waits until{' '}
          {dateAndTime(call.expiresAt)}.
        </p>
      </div>
      <pre class="log">{escapeHiddenInLines(pretty(call.arguments))}</pre>
      <label class="field">
        Reason
        <input
          maxLength={1000}
          disabled={Boolean(outcome)}
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
      </label>
      {outcome ? (
        <Outcome>{outcome}</Outcome>
      ) : (
        <div class="row">
          <button type="button" class="primary" onClick={decide('approve', 'You approved the call.')}>
            Approve
          </button>
          <button type="button" onClick={decide('deny', 'You denied the call.')}>
            Deny
          </button>
        </div>
      )}
      <Problem>{problem}</Problem>
    </article>
  );
}

/** The list is loaded once, because an automatic refresh could move another call under the pointer. */
function WaitingCalls({ needsKey }: { needsKey: boolean }) {
  const pending = useApi<PendingCalls>('approvals');
  return (
    <>
      <Pending of={pending} />
      {pending.data?.calls.map((call) => (
        <WaitingCall key={call.id} call={call} />
      ))}
      {pending.data?.calls.length === 0 && (
        <Empty title="No call waits for you">
          {needsKey
            ? 'You see the calls that name one of your roles, and never your own.'
            : 'Without sign-in, calls are decided with the command “toolyard approvals”.'}
        </Empty>
      )}
    </>
  );
}

export function ApprovalsPage({ gateway }: { gateway: Overview }) {
  const [refreshes, setRefreshes] = useState(0);
  return (
    <>
      <div class="row">
        <h1 class="grow">Approvals</h1>
        <button type="button" onClick={() => setRefreshes(refreshes + 1)}>
          Refresh
        </button>
      </div>
      <WaitingCalls key={refreshes} needsKey={gateway.needsKey} />
    </>
  );
}
