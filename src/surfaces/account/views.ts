import { ADMIN } from '../../core/access/policy.js';
import { keyNameOf, type Principal } from '../../core/access/principal.js';
import { stringifyJson } from '../../core/json.js';
import type { WaitingCall } from '../../core/middleware.js';
import { escapeHidden, escapeHiddenInLines } from '../../core/text.js';
import { type Account, callerDigest } from '../../platform/accounts/account.js';
import { clientSettings } from '../../platform/client-settings.js';
import type { Page } from './document.js';
import { type Content, type Html, html } from './html.js';

export interface AccountState {
  readonly source: string;
  readonly kind: Account['kind'];
  readonly isConnected: boolean;
  readonly problem?: string;
}

interface Overview {
  readonly base: string;
  readonly principal: Principal;
  readonly notice?: string;
  /** The source that a link asked to connect. */
  readonly wanted?: string;
  readonly accounts: readonly AccountState[];
  readonly waiting: readonly WaitingCall[];
}

export function accountPage(overview: Overview): Page {
  const { base, principal, notice, wanted, accounts, waiting } = overview;
  const asked = accounts.find(({ source }) => source === wanted);
  const calls = waiting.map((call) => callCard(overview, call));
  const cards = (asked ? [asked] : accounts).map((account) => accountCard(overview, account));
  const rest = asked
    ? html`<p>Your client wants to use ${asked.source} as you. Connect it, and then go back to your client.</p>${cards}`
    : html`${calls.length > 0 && html`<section><h2>Waiting for your approval</h2>${calls}</section>`}
      <section><h2>Connections</h2>
      ${cards.length > 0 ? cards : html`<p class="card muted">None of your tools needs an account of your own.</p>`}
      </section>${clientsSection(overview)}`;
  const title = asked ? `Connect ${asked.source}` : 'Your account';
  return {
    title,
    header: html`<a class="grow" href="${base}/account">Toolyard</a>
      ${principal.roles.includes(ADMIN) && html`<a href="${base}/console">Console</a>`}
      ${principal.via !== 'anonymous' && html`<span class="muted">${nameOf(principal)}</span>${signOut(base, '/account')}`}`,
    main: html`<h1>${title}</h1>${notice && html`<p class="card" role="status">${notice}</p>`}${rest}`,
  };
}

function accountCard(overview: Overview, { source, kind, isConnected, problem }: AccountState): Html {
  const action = (path: string, controls: Html): Html => form(overview, path, { source }, controls);
  const state = isConnected ? html`<span class="up">Connected</span>` : html`<span class="muted">Not connected</span>`;
  const connect = isConnected ? html`<button>Connect again</button>` : html`<button class="primary">Connect</button>`;
  const paste = html`<label>${isConnected ? 'A new' : 'Your'} token for ${source}
    <input name="token" type="password" autocomplete="off" required></label><button class="primary">Save</button>`;
  return html`<article class="card stack" aria-label="${source}">
    <div class="row"><div class="grow"><h3>${source}</h3>${state}</div>
    ${kind === 'oauth' && action('connect', connect)}
    ${(isConnected || problem) && action('disconnect', html`<button>Disconnect</button>`)}</div>
    ${problem && html`<p role="alert">${problem}</p>`}${kind === 'token' && action('token', paste)}</article>`;
}

function callCard(overview: Overview, { id, tool, caller, via, arguments: input, expiresAt }: WaitingCall): Html {
  // Enter presses a form's first button. That one is disabled, so that typing a reason decides nothing.
  const controls = html`<button hidden disabled></button><label>Reason<input name="reason" maxlength="1000"></label>
    <button class="primary" name="decision" value="approve">Approve</button>
    <button name="decision" value="deny">Deny</button>`;
  const expiry = expiresAt.slice(0, 16).replace('T', ' ');
  return html`<article class="card stack" aria-label="${tool}"><div><h3>${escapeHidden(tool)}</h3>
    <p class="muted">Asked by <strong>${escapeHidden(caller)}</strong> (${via}). It waits until ${expiry} UTC.</p></div>
    <pre>${escapeHiddenInLines(stringifyJson(input, 2))}</pre>${form(overview, 'decide', { id }, controls)}</article>`;
}

function clientsSection({ base, principal }: Overview): Html {
  const needsKey = principal.via === 'key';
  const clients = clientSettings(base, needsKey).map(
    ({ client, where, text }) =>
      html`<details class="card"><summary>${client} <span class="muted">· ${where}</span></summary><pre>${text}</pre></details>`,
  );
  return html`<section><h2>Settings for your client</h2><p class="muted">The MCP address is <code>${base}/mcp</code>.
    ${needsKey && html`Set <code>TOOLYARD_KEY</code> to your key first.`}
    ${principal.via === 'oidc' && 'Your client will ask you to sign in.'}</p>${clients}</section>`;
}

export function signInPage(base: string, next: string, hasProvider: boolean, problem?: string): Page {
  const provider = `${base}/account/sign-in?${new URLSearchParams({ next })}`;
  return dialog(
    'Sign in to Toolyard',
    html`${problem && html`<p role="alert">${problem}</p>`}
    ${hasProvider && html`<a class="button primary" href="${provider}">Sign in with your organization</a>`}
    <form class="stack" method="post" action="${base}/account/sign-in">${hidden({ next })}
    <label>Your key<input name="key" type="password" autocomplete="off" required></label>
    <button class="${!hasProvider && 'primary'}">Sign in with a key</button></form>`,
  );
}

export function wrongPersonPage(base: string, principal: Principal, next: string): Page {
  return dialog(
    'This is for someone else',
    html`<p role="alert">You are signed in as ${nameOf(principal)}, and this was made for another caller. Nothing was done.</p>
    <p>If your own client gave you the link, sign out, and sign in the way that your client does.</p>
    <div class="row">${signOut(base, next)}${backTo(base)}</div>`,
  );
}

export function leavingPage(source: string, url: string): Page {
  return dialog(
    `Connecting ${source}`,
    html`<a class="button primary" href="${url}">Continue to ${new URL(url).host}</a>`,
  );
}

export function problemPage(base: string, message: string): Page {
  return dialog('That did not work', html`<p role="alert">${message}</p>${backTo(base)}`);
}

function dialog(title: string, content: Content): Page {
  return { title, main: html`<div class="card narrow stack"><h1>${title}</h1>${content}</div>` };
}

function form({ base, principal }: Overview, path: string, fields: Record<string, string>, controls: Html): Html {
  return html`<form class="row" method="post" action="${base}/account/${path}">
    ${hidden({ ...fields, for: callerDigest(principal) })}${controls}</form>`;
}

function signOut(base: string, next: string): Html {
  return html`<form method="post" action="${base}/account/sign-out">${hidden({ next })}<button>Sign out</button></form>`;
}

function backTo(base: string): Html {
  return html`<a href="${base}/account">Go to your account</a>`;
}

function hidden(fields: Record<string, string>): Content {
  return Object.entries(fields).map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);
}

function nameOf({ via, id }: Principal): string {
  return via === 'key' ? keyNameOf(id) : id;
}
