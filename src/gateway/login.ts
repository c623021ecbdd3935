import { messageOf } from '../core/errors.js';
import { didYouMean, quote } from '../core/names.js';
import type { ConfigDocument } from '../platform/config/document.js';
import { logIn } from '../sources/mcp/sign-in/login.js';
import { withStorage } from './with-storage.js';

/** Signs in to one MCP server of a configuration. No source is opened. */
export function logInTo(name: string, document: ConfigDocument, show: (page: string) => void): Promise<void> {
  return withStorage(document, async ({ store }, { settings, disabled }, redactor) => {
    const servers = new Map(Object.entries(settings.mcpServers));
    const server = servers.get(name);
    if (!server) {
      const advice = didYouMean(name, servers.keys()) ?? 'Add it to `mcpServers`.';
      throw new Error(disabled.get(name) ?? `No MCP server is named ${quote(name)}. ${advice}`);
    }
    try {
      await logIn(name, server, store, show);
    } catch (failure) {
      throw new Error(redactor.text(messageOf(failure)));
    }
  });
}
