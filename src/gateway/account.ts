// Joins the account page to the runtime.
import type { Principal } from '../core/access/principal.js';
import { type Guarded, mayUse } from '../core/access/rule.js';
import { type Catalogue, LISTS } from '../core/catalogue/catalogue.js';
import type { Refusal } from '../core/middleware.js';
import { BrowserSessions } from '../platform/auth/browser-sessions.js';
import { ConnectAttempts } from '../surfaces/account/connect-attempts.js';
import type { AccountSite } from '../surfaces/account/routes.js';
import type { Runtime } from './runtime.js';

export function accountSite(runtime: Runtime, refused: (refusal: Refusal) => void): AccountSite {
  const { inventory } = runtime.registry;
  const { store } = runtime.storage;
  return {
    settings: () => runtime.settings,
    sessions: new BrowserSessions(store, runtime.access.authenticator),
    attempts: new ConnectAttempts(store),
    refused,
    accounts: () => new Map(runtime.parts.open.flatMap(({ part }) => [...(part.accounts ?? [])])),
    isOffered: (source, principal) => isOffered(inventory.catalogue, source, principal),
    approvals: () => inventory.features.find((feature) => feature.approvals)?.approvals,
    redact: (message) => inventory.redactor.forLog(message),
  };
}

function isOffered(catalogue: Catalogue, source: string, principal: Principal): boolean {
  const own = catalogue.alone(source);
  const items = LISTS.flatMap((list): Guarded[] => [...own[list].values()]);
  if (items.length > 0) return items.some((item) => mayUse(principal, item));
  // A server may list nothing until someone connects. In that case, only the roles show who may use it.
  return mayUse(principal, { grant: catalogue.policy?.grantForUnlisted(source) });
}
