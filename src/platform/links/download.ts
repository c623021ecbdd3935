import { pipeline } from 'node:stream/promises';
import type { Awaitable } from '../../core/definitions.js';
import { cutOffIfUnread } from '../http/connection.js';
import type { RouteResponse } from '../http/messages.js';
import type { Route, RouteContext } from '../http/route.js';

/** A document that is better fetched and searched than read into a model's context. */
export interface Download {
  /** Where the gateway serves it. */
  readonly path: string;
  /** The name to save it under, in `.agents/`. */
  readonly fileName: string;
  readonly mediaType: string;
  content(): AsyncIterable<Uint8Array> | Promise<Uint8Array>;
}

/** A link that lets one caller fetch a download. */
export interface Link {
  /**
   * An HTTP URL that needs no other credential. If the gateway has no HTTP address, the `file:` URL of a local copy.
   */
  readonly uri: string;
  /** A shell command that saves the download to `savedAs`. A local copy has none. */
  readonly command?: string;
  /** The file's relative path after `command` has run, or the local copy's absolute path. */
  readonly savedAs: string;
}

/** Makes a route that accepts signed links. `find` must throw if the caller may not have the download. */
export function downloadRoute(path: string, find: (context: RouteContext) => Awaitable<Download>): Route {
  return {
    method: 'GET',
    path,
    takesLinks: true,
    handle: async (context) => send(context.response, await find(context)),
  };
}

/** A failure midway breaks the connection, so that a truncated file never passes for a complete one. */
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
