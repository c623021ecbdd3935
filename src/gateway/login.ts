import { messageOf } from '../core/errors.js';
import { didYouMean, quote } from '../core/names.js';
import type { ConfigDocument } from '../platform/config/document.js';
import type { Store } from '../platform/store/store.js';
import { type McpServerSettings, registerServerSecrets } from '../sources/mcp/plugin.js';
import { logIn, logOut } from '../sources/mcp/sign-in/login.js';
import { withStorage } from './with-storage.js';

export function logInTo(name: string, document: ConfigDocument, show: (page: string) => void): Promise<void> {
  return withServer(name, document, (server, store) => logIn(name, server, store, show));
}

/** Resolves to whether the authorization server revoked the login too. */
export function logOutOf(name: string, document: ConfigDocument): Promise<boolean> {
  return withServer(name, document, (server, store) => logOut(name, server, store));
}

/** Works on one MCP server of a configuration. No source is opened. */
function withServer<T>(
  name: string,
  document: ConfigDocument,
  work: (server: McpServerSettings, store: Store) => Promise<T>,
): Promise<T> {
  return withStorage(document, async ({ store }, { settings, disabled }, redactor) => {
    const servers = new Map(Object.entries(settings.mcpServers));
    const server = servers.get(name);
    if (!server) {
      const advice = didYouMean(name, servers.keys()) ?? 'Add it to `mcpServers`.';
      throw new Error(disabled.get(name) ?? `No MCP server is named ${quote(name)}. ${advice}`);
    }
    registerServerSecrets(server, redactor);
    try {
      return await work(server, store);
    } catch (failure) {
      throw new Error(redactor.forLog(messageOf(failure)));
    }
  });
}
