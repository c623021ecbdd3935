// Set-up for the rows in which a person uses the /account page. Not every interface serves that page, so a second
// gateway on the same store serves it for all of them.
import { ok, strictEqual } from 'node:assert';
import { REDIRECTED, signIn } from '../lib/account.mjs';
import { CLI, startServer, temporaryFolder } from '../lib/processes.mjs';
import { writeConfig } from './config.mjs';

const keyOf = (person) => `the-key-of-the-${person}`;
const keys = Object.fromEntries(
  ['caller', 'approver'].map((person) => [person, { key: keyOf(person), role: 'admin' }]),
);

export const CALLER_HEADERS = { authorization: `Bearer ${keyOf('caller')}` };

/** Starts the second gateway. Returns `settings` with the keys and the store that both gateways share. */
export async function withAccountPage(settings) {
  const shared = { ...settings, auth: { keys }, store: `sqlite:${temporaryFolder()}/state.db` };
  // The in-process cells run in a child process, which inherits the address.
  process.env.ACCOUNT_GATEWAY = (await startServer([CLI, 'serve', '--config', writeConfig(shared)])).url;
  return shared;
}

const pageOf = (person) => signIn(process.env.ACCOUNT_GATEWAY, keyOf(person));

export async function saveToken(source, token) {
  strictEqual(await (await pageOf('caller')).saveToken(source, token), REDIRECTED);
}

let approverPage;

/** Makes a call that must wait, approves it, and polls `call.status` until the call has ended. */
export async function callWithApproval(ask, request) {
  const refusal = await ask(request).then(
    () => 'The call ran without approval.',
    ({ message }) => message,
  );
  ok(refusal.includes('APPROVAL_PENDING'), refusal);
  const [, id] = /"id":\s*"([^"]+)"/.exec(refusal);
  approverPage ??= await pageOf('approver');
  strictEqual(await approverPage.decide(id, 'approve'), REDIRECTED);
  for (;;) {
    const call = await ask({ tool: 'call_status', input: { id } });
    if (!['approved', 'running'].includes(call.status)) return call;
  }
}
