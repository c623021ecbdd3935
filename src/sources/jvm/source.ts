import type { SourceDownload } from '../../core/ports/download.js';
import type { OpenSource } from '../../core/ports/source.js';
import { Health } from '../../platform/health.js';
import type { JvmSettings } from './settings.js';
import { ApplicationThread, type Ask } from './thread.js';
import { catalogueTool, classSchemaTool, findTool } from './tools.js';

export const openJvm: OpenSource<JvmSettings> = async (name, settings, host) => {
  let logged: string[] = [];
  const thread = new ApplicationThread({ ...settings, directory: host.directory }, (skipped) => {
    for (const line of skipped) if (!logged.includes(line)) host.log.warn(`jvm.${name}: Skipped ${line}`);
    logged = skipped;
  });
  const check = async (): Promise<void> => void (await thread.ask('catalogue'));
  // The first scan starts now, and only this source's calls wait for it.
  const health = new Health(check, host);
  const ask: Ask = (method, ...args) => health.watch(thread.ask(method, ...args));

  const download: SourceDownload = {
    path: `/graphql/api/v1/schemas/${name}/entity-class`,
    fileName: `${name}-entity-class-schema.json`,
    mediaType: 'application/json',
    tool: `get_${name}_entity_class_schema`,
    content: async () => Buffer.from((await ask('catalogue')).json),
  };
  return {
    definitions: [catalogueTool(name, ask, download, host), classSchemaTool(name, ask), findTool(name, ask)],
    downloads: [download],
    get problem() {
      return health.problem;
    },
    check,
    close() {
      health.close();
      return thread.close();
    },
  };
};
