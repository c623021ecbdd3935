import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { RouteResponse } from '../../platform/http/messages.js';
import { pathOf, type Route } from '../../platform/http/route.js';
import { builtPath } from '../../platform/worker.js';

const POLICY = [
  "default-src 'self'",
  "img-src 'self' data: blob:",
  'media-src data: blob:',
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const MEDIA_TYPES = new Map([
  ['html', 'text/html; charset=utf-8'],
  ['js', 'text/javascript; charset=utf-8'],
  ['css', 'text/css; charset=utf-8'],
  ['svg', 'image/svg+xml'],
  ['png', 'image/png'],
  ['woff2', 'font/woff2'],
]);

/** The page holds no data, so anyone may load it. */
export function pageRoutes(): Route[] {
  return [
    {
      method: 'GET',
      path: '/console',
      open: true,
      async handle({ request, response }) {
        // The page uses relative URLs so that it works under any mount path, and a trailing slash would break them.
        if (pathOf(request).endsWith('/')) response.writeHead(308, { location: '../console' }).end();
        else await sendFile(response, 'index.html');
      },
    },
    {
      method: 'GET',
      path: '/console/assets/:file',
      open: true,
      handle: ({ response, params: { file = '' } }) => sendFile(response, file),
    },
  ];
}

async function sendFile(response: RouteResponse, name: string): Promise<void> {
  const type = MEDIA_TYPES.get(/^[\w-][\w.-]*\.(\w+)$/.exec(name)?.[1] ?? '');
  const content = type && (await readFile(join(builtPath('index.js'), '../console', name)).catch(() => undefined));
  if (!content) throw new ToolError('NOT_FOUND', `The console has no file ${quote(name)}.`);
  response.writeHead(200, {
    'content-type': type,
    'content-length': content.length,
    'content-security-policy': POLICY,
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-cache',
  });
  response.end(content);
}
