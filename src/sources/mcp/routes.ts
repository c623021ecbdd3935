import { resolve } from 'node:path';
import type { CallerCredentials, Host } from '../../platform/plugin.js';
import type { Routes } from './dialer.js';
import type { McpServerSettings } from './plugin.js';

/** Returns the ways to reach the server, with one caller's credentials if any are given. */
export type RoutesFor = (credentials?: CallerCredentials) => Routes;

export async function routesTo(settings: McpServerSettings, host: Host): Promise<RoutesFor> {
  const { command, args, transport } = settings;
  if (command !== undefined) {
    const { StdioTransport } = await import('./transports/stdio.js');
    const cwd = resolve(host.directory, settings.cwd ?? '.');
    const reporting = { name: host.name, log: host.log, redactor: host.redactor, stderr: host.stderr };
    return (credentials) => {
      let { env } = settings;
      const prepare = async (): Promise<void> => {
        if (credentials) env = (await credentials.fill(settings)).env;
      };
      return {
        prepare,
        current: (events) => new StdioTransport({ command, args, env, cwd }, events, reporting),
      };
    };
  }
  const [{ httpTargetFor, personalTarget }, { StreamableHttp }, { SseTransport }] = await Promise.all([
    import('./http-target.js'),
    import('./transports/streamable-http.js'),
    import('./transports/sse.js'),
  ]);
  const shared = httpTargetFor(host.name, settings, host, () => host.store);
  return (credentials) => {
    const target = credentials ? personalTarget(shared, settings, credentials) : shared;
    return {
      current: transport === 'sse' ? undefined : (events) => new StreamableHttp(target, events),
      oldSse: transport === 'http' ? undefined : (events) => new SseTransport(target, events),
      isRemote: true,
    };
  };
}
