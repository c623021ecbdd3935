// The account page, and what its forms do.
import type { Principal } from '../../core/access/principal.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Approvals } from '../../core/middleware.js';
import { quote } from '../../core/names.js';
import { type Account, CALLBACK_PATH } from '../../platform/accounts/account.js';
import { newSecret } from '../../platform/auth/key-ring.js';
import type { Route } from '../../platform/http/route.js';
import { CONNECT_MS, type ConnectAttempts } from './connect-attempts.js';
import { redirect, sendPage } from './document.js';
import { personalRoute } from './sign-in.js';
import { type AccountState, accountPage, leavingPage } from './views.js';
import type { PersonalVisit, Site } from './visit.js';

const NOTICES = {
  connected: 'You are connected. Your client can try its call again.',
  revoked: 'You are disconnected, and the service has revoked the access.',
  forgotten: 'You are disconnected. The service may still accept the token, so revoke it in its settings too.',
  approve: 'You approved the call.',
  deny: 'You denied the call.',
};

export interface AccountSite extends Site {
  readonly attempts: ConnectAttempts;
  accounts(): ReadonlyMap<string, Account>;
  /** Whether this person may know of a source, and connect to it. */
  isOffered(source: string, principal: Principal): boolean;
  approvals(): Approvals | undefined;
  redact(message: string): string;
}

export function accountRoutes(site: AccountSite): Route[] {
  /** Makes a route that acts and then redirects to the account page with a notice. */
  const action = (
    method: 'GET' | 'POST',
    path: string,
    act: (site: AccountSite, visit: PersonalVisit) => Promise<keyof typeof NOTICES>,
  ): Route =>
    personalRoute(site, method, path, async (visit) =>
      redirect(visit.response, `${visit.browser.base}/account?done=${await act(site, visit)}`),
    );
  return [
    personalRoute(site, 'GET', '/account', (visit) => show(site, visit)),
    personalRoute(site, 'POST', '/account/connect', (visit) => begin(site, visit)),
    action('GET', CALLBACK_PATH, finish),
    action('POST', '/account/token', saveToken),
    action('POST', '/account/disconnect', disconnect),
    action('POST', '/account/decide', decide),
  ];
}

async function show(site: AccountSite, { response, browser, fields, principal }: PersonalVisit): Promise<void> {
  const [states, waiting] = await Promise.all([
    Promise.all([...site.accounts()].map(([source, account]) => stateOf(site, source, account, principal))),
    site.approvals()?.list(principal) ?? [],
  ]);
  const accounts = states.filter(({ source, isConnected }) => isConnected || site.isOffered(source, principal));
  const notice = new Map(Object.entries(NOTICES)).get(fields.get('done') ?? '');
  const wanted = fields.get('connect') ?? undefined;
  sendPage(response, accountPage({ base: browser.base, principal, notice, wanted, accounts, waiting }));
}

function stateOf(site: AccountSite, source: string, account: Account, principal: Principal): Promise<AccountState> {
  const { kind } = account;
  return account.isConnected(principal).then(
    (isConnected) => ({ source, kind, isConnected }),
    (failure) => ({ source, kind, isConnected: false, problem: site.redact(messageOf(failure)) }),
  );
}

async function begin(site: AccountSite, { response, browser, fields, principal }: PersonalVisit): Promise<void> {
  const source = fields.get('source') ?? '';
  const account = offered(site, source, 'oauth', principal);
  const state = newSecret();
  const { url, pending } = await shown(site, account.begin(principal, browser.base + CALLBACK_PATH, state));
  const target = URL.parse(url);
  if (!target || !/^https?:$/.test(target.protocol))
    throw new ToolError('UPSTREAM_ERROR', `The sign-in address of ${quote(source)} is not a web address.`);
  const browserSecret = browser.cookie('connect') || newSecret();
  await site.attempts.keep({ principal, browserSecret, state }, { source, pending });
  browser.setCookie(response, 'connect', browserSecret, CONNECT_MS);
  // The content security policy forbids a form to redirect to another site, so the page uses `Refresh` instead.
  response.setHeader('refresh', `0; url=${target.href}`);
  sendPage(response, leavingPage(source, target.href));
}

async function finish(site: AccountSite, { browser, fields, principal }: PersonalVisit): Promise<'connected'> {
  const browserSecret = browser.cookie('connect') ?? '';
  const attempt = await site.attempts.take({ principal, browserSecret, state: fields.get('state') ?? '' });
  if (!attempt)
    throw new ToolError('REFUSED', 'This sign-in is used or out of date, or you did not begin it in this browser.');
  await shown(site, offered(site, attempt.source, 'oauth', principal).finish(principal, attempt.pending, fields));
  return 'connected';
}

async function saveToken(site: AccountSite, { fields, principal }: PersonalVisit): Promise<'connected'> {
  const account = offered(site, fields.get('source') ?? '', 'token', principal);
  await shown(site, account.saveToken(principal, fields.get('token')?.trim() ?? ''));
  return 'connected';
}

async function disconnect(site: AccountSite, { fields, principal }: PersonalVisit): Promise<'revoked' | 'forgotten'> {
  const source = fields.get('source') ?? '';
  const account = site.accounts().get(source);
  // A person who has lost access to a source can still remove their token.
  if (!account || !(site.isOffered(source, principal) || (await shown(site, account.isConnected(principal)))))
    throw noSuchSource(source);
  return (await shown(site, account.disconnect(principal))) ? 'revoked' : 'forgotten';
}

async function decide(site: AccountSite, { fields, principal }: PersonalVisit): Promise<'approve' | 'deny'> {
  const decision = fields.get('decision');
  if (decision !== 'approve' && decision !== 'deny') throw new ToolError('INVALID_INPUT', 'Choose Approve or Deny.');
  const approvals = site.approvals();
  if (!approvals) throw new ToolError('NOT_FOUND', 'No call waits for approval.');
  await approvals.decide(principal, fields.get('id') ?? '', decision, fields.get('reason')?.trim() || undefined);
  return decision;
}

function offered(site: AccountSite, source: string, kind: Account['kind'], principal: Principal): Account {
  const account = site.accounts().get(source);
  if (account?.kind === kind && site.isOffered(source, principal)) return account;
  throw noSuchSource(source);
}

function noSuchSource(source: string): ToolError {
  return new ToolError('NOT_FOUND', `You have no such connection to ${quote(source)}.`);
}

/** Turns any failure of an account into a redacted error that the page shows to the person. */
function shown<T>(site: AccountSite, step: Promise<T>): Promise<T> {
  return step.catch((failure) => {
    throw new ToolError(
      failure instanceof ToolError ? failure.code : 'UPSTREAM_ERROR',
      site.redact(messageOf(failure)),
    );
  });
}
