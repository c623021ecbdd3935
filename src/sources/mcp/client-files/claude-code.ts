import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { valueAt } from '../../../platform/config/document.js';
import { type ClientFile, type ClientFormat, entriesOf, namesIn } from './client.js';

/** `~/.claude.json` lists the user's own servers, and each folder's servers under `projects`. */
export function claudeCode({ name, content, warn }: ClientFile): ClientFormat | undefined {
  const projects = entriesOf(content.projects);
  const hasServers = ([, project]: [string, unknown]): boolean =>
    entriesOf(valueAt(project, ['mcpServers'])).length > 0;
  if (name !== '.claude.json' && !projects.some(hasServers)) return undefined;
  const workspace = process.cwd();
  const listedAs = (folder?: string): string | undefined => projects.find(([key]) => resolve(key) === folder)?.[0];
  const project = listedAs(workspace) ?? listedAs(repositoryOf(workspace));
  const places = project === undefined ? [[]] : [[], ['projects', project]];

  if (project === undefined && projects.some(hasServers)) {
    warn(`${name} has no project at ${workspace}. To serve a project's servers, start Toolyard in its folder.`);
  }
  return {
    homes: places.map((place) => [...place, 'mcpServers']),
    workspace,
    blocks: (server) =>
      places.some((place) =>
        namesIn(valueAt(content, [...place, 'disabledMcpServers']), 'disabledMcpServers').includes(server),
      ),
  };
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}
