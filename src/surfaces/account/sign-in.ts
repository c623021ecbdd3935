// Signing in and out, with a key or at the OpenID provider.
import { ANONYMOUS } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { callerDigest } from '../../platform/accounts/account.js';
import type { Attempt, CodeFlow } from '../../platform/auth/code-flow.js';
import { newSecret } from '../../platform/auth/key-ring.js';
import type { OidcSettings } from '../../platform/auth/settings.js';
import { queryOf, type Route } from '../../platform/http/route.js';
import { redirect, sendPage } from './document.js';
import { signInPage, wrongPersonPage } from './views.js';
import { type PersonalVisit, pageRoute, type Site, type Visit } from './visit.js';

const SIGN_IN_MS = 10 * 60_000;
const RETURN_PATH = '/account/sign-in/callback';
/** The paths that a sign-in may redirect to. The length is limited so that the path fits in a cookie. */
const NEXT = /^\/(console|account(\/callback)?(\?[!-~]{0,2500})?)$/;

/**
 * Makes a route that needs a signed-in person. Anyone else gets the sign-in form, which returns them to a `GET` route.
 */
export function personalRoute(
  site: Site,
  method: 'GET' | 'POST',
  path: string,
  answer: (visit: PersonalVisit) => Promise<void>,
): Route {
  return pageRoute(site, method, path, async (visit) => {
    const { request, response, browser, fields } = visit;
    const hasAuth = typeof site.settings().auth === 'object';
    const principal = hasAuth ? await site.sessions.holderOf(browser.cookie('session')) : ANONYMOUS;
    const next = method === 'GET' ? `${path}?${queryOf(request)}`.replace(/\?$/, '') : '/account';
    if (!principal) {
      const problem = method === 'POST' ? 'Your session has ended, so nothing was done.' : undefined;
      return sendPage(response, signInPage(browser.base, next, hasProvider(site), problem), problem ? 401 : 200);
    }
    // Links and forms name the person they were made for, so that nobody acts on someone else's by mistake.
    const meantFor = fields.get('for') ?? (method === 'GET' ? undefined : '');
    if (meantFor === undefined || meantFor === callerDigest(principal)) return answer({ ...visit, principal });
    sendPage(response, wrongPersonPage(browser.base, principal, next), 403);
  });
}

export function signInRoutes(site: Site, log: Logger): Route[] {
  let flow: CodeFlow | undefined;

  async function currentFlow(): Promise<CodeFlow> {
    const settings = providerOf(site);
    if (!settings) throw new ToolError('NOT_FOUND', 'Signing in at a provider needs `auth.oidc.clientId`.');
    if (flow?.settings !== settings)
      flow = new (await import('../../platform/auth/code-flow.js')).CodeFlow(settings, log);
    return flow;
  }

  async function admit({ response, browser }: Visit, credential: string, next: string | null): Promise<void> {
    const { secret, lifetimeMs } = await site.sessions.open(credential);
    await site.sessions.close(browser.cookie('session'));
    browser.setCookie(response, 'session', secret, lifetimeMs);
    redirect(response, browser.base + safe(next));
  }

  return [
    pageRoute(site, 'POST', '/account/sign-in', async (visit) => {
      const { response, browser, fields } = visit;
      await admit(visit, fields.get('key')?.trim() ?? '', fields.get('next')).catch((failure) => {
        if (!(failure instanceof ToolError) || failure.code !== 'UNAUTHENTICATED') throw failure;
        const page = signInPage(browser.base, safe(fields.get('next')), hasProvider(site), 'This key is not valid.');
        sendPage(response, page, 401);
        throw failure;
      });
    }),
    pageRoute(site, 'GET', '/account/sign-in', async ({ response, browser, fields }) => {
      const [state, verifier] = [newSecret(), newSecret()];
      const url = await (await currentFlow()).begin(attemptAt(browser.base, state, verifier));
      // The attempt is stored only in a cookie, so unauthenticated clients can't fill the gateway's memory or store.
      const kept = [state, verifier, Buffer.from(safe(fields.get('next'))).toString('base64url')];
      browser.setCookie(response, 'sign-in', kept.join('.'), SIGN_IN_MS);
      redirect(response, url);
    }),
    pageRoute(site, 'GET', RETURN_PATH, async (visit) => {
      const { response, browser, fields } = visit;
      const [state, verifier, next = ''] = browser.cookie('sign-in')?.split('.') ?? [];
      if (!state || !verifier || fields.get('state') !== state)
        throw new ToolError('REFUSED', 'This sign-in was not begun in this browser, or is over. Sign in again.');
      browser.setCookie(response, 'sign-in');
      const token = await (await currentFlow()).finish(attemptAt(browser.base, state, verifier), fields);
      await admit(visit, token, Buffer.from(next, 'base64url').toString());
    }),
    pageRoute(site, 'POST', '/account/sign-out', async ({ response, browser, fields }) => {
      await site.sessions.close(browser.cookie('session'));
      browser.setCookie(response, 'session');
      redirect(response, browser.base + safe(fields.get('next')));
    }),
  ];
}

export function hasProvider(site: Pick<Site, 'settings'>): boolean {
  return providerOf(site) !== undefined;
}

function providerOf({ settings }: Pick<Site, 'settings'>): OidcSettings | undefined {
  const { auth } = settings();
  return typeof auth === 'object' && auth.oidc?.clientId ? auth.oidc : undefined;
}

function attemptAt(base: string, state: string, verifier: string): Attempt {
  return { state, verifier, redirectUri: base + RETURN_PATH, resource: `${base}/mcp` };
}

function safe(next: string | null): string {
  return next && NEXT.test(next) ? next : '/account';
}
