import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { mayUse } from '../../core/access/rule.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { Download } from '../../core/ports/download.js';
import { cutOffIfUnread } from '../../platform/http/connection.js';
import { pathOf, type Route } from '../../platform/http/route.js';

export function downloadRoutes(inventory: Inventory): Route[] {
  return [
    {
      method: 'GET',
      path: '/v1/results/:id',
      takesLinks: true,
      async handle({ response, principal, params: { id = '' } }) {
        const { shelf } = inventory.catalogue;
        if (!shelf) throw new ToolError('NOT_FOUND', 'This gateway stores no results.');
        await send(response, await shelf.open(id, principal));
      },
    },
    {
      method: 'GET',
      path: '/graphql/api/v1/schemas/:source/:name',
      takesLinks: true,
      async handle({ request, response, principal }) {
        const path = pathOf(request);
        const download = inventory.downloads.find((offered) => offered.path === path);
        const tool = [...inventory.catalogue.tools.values()].find(({ original }) => original.name === download?.tool);
        if (!download || !tool || !mayUse(principal, tool))
          throw new ToolError('NOT_FOUND', `Nothing is at ${quote(path)}.`);
        await send(response, download);
      },
    },
  ];
}

/** A failure midway breaks the connection, so that a cut file never passes for a whole one. */
async function send(response: ServerResponse, download: Download): Promise<void> {
  const content = await download.content();
  cutOffIfUnread(response);
  response.writeHead(200, {
    'content-type': `${download.mediaType}; charset=utf-8`,
    'content-disposition': `attachment; filename="${encodeURIComponent(download.fileName)}"`,
    'x-content-type-options': 'nosniff',
    'cache-control': 'private, no-store',
  });
  await pipeline(content instanceof Uint8Array ? [content] : content, response).catch(() => response.destroy());
}
