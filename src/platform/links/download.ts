import { pipeline } from 'node:stream/promises';
import type { Awaitable } from '../../core/definitions.js';
import { cutOffIfUnread } from '../http/connection.js';
import type { RouteResponse } from '../http/messages.js';
import type { Route, RouteContext } from '../http/route.js';

/** A document that is better fetched and searched than read into a model's context. */
export interface Download {
  /** Where the gateway serves it. */
  readonly path: string;
  /** What it is saved as, under `.agents/`. */
  readonly fileName: string;
  readonly mediaType: string;
  content(): AsyncIterable<Uint8Array> | Promise<Uint8Array>;
}

/** One caller's way to a download. */
export interface Link {
  /** An HTTP address that needs no other credential. Where nothing listens, the `file:` address of a copy. */
  readonly uri: string;
  /** A shell line that saves it to `savedAs`, relative to the working folder. Left out for a local copy. */
  readonly command?: string;
  /** Where it is once that line has run; or the local copy's absolute path. */
  readonly savedAs: string;
}

/** A route that a link can lead to. `find` throws where the caller may not have the download. */
export function downloadRoute(path: string, find: (context: RouteContext) => Awaitable<Download>): Route {
  return {
    method: 'GET',
    path,
    takesLinks: true,
    handle: async (context) => send(context.response, await find(context)),
  };
}

/** A failure midway breaks the connection, so that a cut file never passes for a whole one. */
async function send(response: RouteResponse, download: Download): Promise<void> {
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
