import type { Principal } from '../../core/access/principal.js';
import type { Route } from '../../platform/http/route.js';

export function metricsRoute(textFor: (principal: Principal) => string): Route {
  return {
    method: 'GET',
    path: '/metrics',
    handle({ response, principal }) {
      const text = textFor(principal);
      response.writeHead(200, {
        'content-type': 'text/plain; version=0.0.4; charset=utf-8',
        'cache-control': 'no-store',
      });
      response.end(text);
    },
  };
}
