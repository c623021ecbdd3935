// Approvals: a call waits, a second person decides, and the tool runs once or never.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { REDIRECTED } from '../lib/account.mjs';
import { marked } from './checks.mjs';

const [REFUSED, ALREADY_DECIDED] = [403, 410];

const approvedMarks = [];

/** The `approver` sends all the `decisions` at once, and exactly one of them must count. */
export async function requestAndDecide(client, mark, approver, decisions) {
  const { wire } = client;
  async function request() {
    const { error } = await client.call('local__risky', { mark });
    assert.equal(error?.code, 'APPROVAL_PENDING', 'The call did not wait for approval.');
    return error.details.id;
  }
  const id = await request();
  assert.equal(await request(), id, 'A repeated request got a second id.');
  assert.equal(await (await wire.accountPage()).decide(id, 'approve'), REFUSED, 'A caller decided their own call.');
  assert.equal((await wire.json('GET', `/v1/calls/${id}`)).data.status, 'pending');
  assert.equal((await approver.json('GET', `/v1/calls/${id}`)).error?.code, 'NOT_FOUND');

  const page = await approver.accountPage();
  const decidedAt = Date.now();
  const statuses = await Promise.all(decisions.map((decision) => page.decide(id, decision)));
  const isApproved = decisions[statuses.indexOf(REDIRECTED)] === 'approve';
  if (isApproved) approvedMarks.push(mark);
  assert.deepEqual(statuses.toSorted(), [REDIRECTED, ...decisions.slice(1).map(() => ALREADY_DECIDED)]);

  if (isApproved) await marked(client, 'call.status', { id, wait: 20, mark });
  const { status, decidedBy, result } = (await wire.json('GET', `/v1/calls/${id}`)).data;
  assert.deepEqual([status, decidedBy], [isApproved ? 'completed' : 'denied', approver.caller]);
  if (!isApproved) return;
  assert.equal(result.data.caller, wire.caller, 'The call ran as another caller.');
  assert(result.data.ranAt >= decidedAt, 'The call ran before it was approved.');
}

/** The tool logs each run to `runsFile`. Checking it after shutdown also catches a second run that came late. */
export function checkRuns(runsFile) {
  const unseen = new Set(approvedMarks);
  assert(unseen.size > 0, 'No call was approved.');
  for (const mark of readFileSync(runsFile, 'utf8').trim().split('\n')) {
    assert(unseen.delete(mark), `${mark} ran twice, or without approval.`);
  }
  assert.deepEqual([...unseen], [], 'Approved calls never ran.');
}
