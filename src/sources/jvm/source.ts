import { CATALOGUE, type Principal } from '../../core/access/principal.js';
import { mayUse } from '../../core/access/rule.js';
import { Call } from '../../core/call.js';
import { withResult } from '../../core/catalogue/entry.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import { Health } from '../../platform/health.js';
import { type Download, downloadRoute } from '../../platform/links/download.js';
import type { Host, Part } from '../../platform/plugin.js';
import { Searchable } from '../../platform/searchable.js';
import type { JvmSettings } from './plugin.js';
import { ApplicationThread, type Ask } from './thread.js';
import { catalogueTool, classSchemaTool, findTool, RESULTS } from './tools.js';

export function openJvm(settings: JvmSettings, host: Host): Part {
  const { name } = host;
  let logged: string[] = [];
  const thread = new ApplicationThread({ ...settings, directory: host.directory }, (skipped) => {
    for (const line of skipped) if (!logged.includes(line)) host.log.warn(`jvm.${name}: Skipped ${line}`);
    logged = skipped;
  });
  const check = async (): Promise<void> => {
    const { names } = await thread.ask(new Call({ principal: CATALOGUE }), 'catalogue');
    searchable.setTerms(names);
  };
  // The first scan starts now, and only this source's calls wait for it.
  const health = new Health(check, host);
  const ask: Ask = (call, method, ...args) => health.watch(thread.ask(call, method, ...args));

  const path = `/graphql/api/v1/schemas/${name}/entity-class`;
  const downloadFor = (principal: Principal): Download => ({
    path,
    fileName: `${name}-entity-class-schema.json`,
    mediaType: 'application/json',
    content: async () => Buffer.from((await ask(new Call({ principal }), 'catalogue')).json),
  });
  const catalogue = catalogueTool(name, ask, downloadFor, host);
  // A caller who may use the catalogue tool may also download its file.
  const route = downloadRoute(path, ({ principal }) => {
    const tool = [...host.inventory.catalogue.tools.values()].find(({ original }) => original === catalogue);
    if (!tool || !mayUse(principal, tool)) throw new ToolError('NOT_FOUND', `Nothing is at ${quote(path)}.`);
    return downloadFor(principal);
  });
  const entries = [
    withResult(catalogue, RESULTS.catalogue),
    withResult(classSchemaTool(name, ask), RESULTS.classSchema),
    withResult(findTool(name, ask), RESULTS.find),
  ];
  const searchable = new Searchable(entries, [], host);
  return {
    get entries() {
      return searchable.entries;
    },
    termsReady: health.checked,
    routes: [route],
    get problem() {
      return health.problem;
    },
    check,
    close() {
      health.close();
      return thread.close();
    },
  };
}
