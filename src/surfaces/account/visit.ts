// Shared by the account page's routes: reads the request's fields and shows failures as a page.
import type { Principal } from '../../core/access/principal.js';
import { statusOf, ToolError } from '../../core/errors.js';
import type { Refusal } from '../../core/middleware.js';
import { Browser } from '../../platform/auth/browser.js';
import type { BrowserSessions } from '../../platform/auth/browser-sessions.js';
import type { AuthSettings } from '../../platform/auth/settings.js';
import { type BodyLimit, readBody } from '../../platform/http/body.js';
import type { RouteRequest, RouteResponse } from '../../platform/http/messages.js';
import { queryOf, type Route } from '../../platform/http/route.js';
import { sendPage } from './document.js';
import { problemPage } from './views.js';

const FORM_LIMIT: BodyLimit = {
  bytes: 64 * 1024,
  refusal: () => new ToolError('TOO_LARGE', 'A form can hold at most 64 KiB.'),
};

export interface Site {
  settings(): { readonly auth?: AuthSettings; readonly publicUrl?: string };
  readonly sessions: BrowserSessions;
  refused(refusal: Refusal): void;
}

export interface Visit {
  readonly request: RouteRequest;
  readonly response: RouteResponse;
  readonly browser: Browser;
  /** The query of a `GET`, or the form of a `POST`. */
  readonly fields: URLSearchParams;
}

/** Makes a route that the router leaves open, because these pages use cookies and ignore `Authorization`. */
export function pageRoute(
  site: Site,
  method: 'GET' | 'POST',
  path: string,
  answer: (visit: Visit) => Promise<void>,
): Route {
  return {
    method,
    path,
    open: true,
    async handle({ request, response }) {
      const browser = new Browser(request, site.settings().publicUrl);
      try {
        if (method === 'POST') browser.requireOwnOrigin();
        const fields = method === 'POST' ? await readForm(request) : queryOf(request);
        await answer({ request, response, browser, fields });
      } catch (failure) {
        if (!(failure instanceof ToolError) || failure.code === 'UPLOAD_STALLED') throw failure;
        if (failure.code === 'REFUSED' || failure.code === 'UNAUTHENTICATED')
          site.refused({ route: `${method} ${path}`, code: failure.code, address: request.socket.remoteAddress });
        if (!response.headersSent)
          sendPage(response, problemPage(browser.base, failure.message), statusOf(failure.code));
      }
    },
  };
}

export type PersonalVisit = Visit & { readonly principal: Principal };

async function readForm(request: RouteRequest): Promise<URLSearchParams> {
  // A host application's parser may already have read the form.
  if (request.readableEnded) return new URLSearchParams(request.body as Record<string, string>);
  return new URLSearchParams(String(await readBody(request, FORM_LIMIT)));
}
