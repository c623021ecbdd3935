import { type Activity, shuttingDown } from '../../platform/activity.js';
import { sendJson } from '../../platform/http/respond.js';
import type { Route } from '../../platform/http/route.js';

/** Anyone can reach these routes, so they reveal no names. */
export function healthRoutes(activity: Activity, isDegraded: () => boolean): Route[] {
  return [
    {
      method: 'GET',
      path: '/healthz',
      probe: true,
      handle: ({ response }) => sendJson(response, 200, '{"status":"ok"}'),
    },
    {
      method: 'GET',
      path: '/readyz',
      probe: true,
      handle({ response }) {
        if (activity.draining) throw shuttingDown();
        // The status stays 200, because a source that is down is down for every replica, and the other sources still
        // work.
        sendJson(response, 200, isDegraded() ? '{"status":"degraded"}' : '{"status":"ready"}');
      },
    },
  ];
}
