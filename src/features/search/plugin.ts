import { z } from 'zod';
import { httpUrl, section } from '../../platform/config/fields.js';
import { defineFeature, type Feature, type Host } from '../../platform/plugin.js';
import { Searcher } from './ranking/searcher.js';
import { sketchOf } from './sketch.js';
import { SEARCH_TOOL, searchTools } from './tools.js';

const endpoint = section({
  baseUrl: httpUrl.describe('An OpenAI-compatible API, without `/embeddings`.'),
  apiKey: z.string().optional().describe('Sent as a bearer token.'),
  model: z.string().min(1).describe('The embedding model.'),
});

const searchSettings = section({
  embeddings: z
    .union([z.literal('local'), endpoint], { error: 'Must be `local`, or { baseUrl, apiKey, model }.' })
    .optional()
    .describe('Turns on semantic search. By default, tools are ranked by keywords only.'),
  learn: z.boolean().optional().describe('Whether ranking learns from the calls that follow searches. On by default.'),
});

export type SearchSettings = z.output<typeof searchSettings>;
export type EndpointSettings = z.output<typeof endpoint>;

const migrations = [
  [
    `create table search_lessons (
      term integer not null, tool text not null, caller text not null, weight real not null, used_at bigint not null,
      primary key (term, tool, caller))`,
    'create index search_lessons_by_caller on search_lessons (caller, used_at)',
  ],
];

export const search = defineFeature({ key: 'search', schema: searchSettings.optional(), migrations, open: openSearch });

function openSearch(settings: SearchSettings | undefined, host: Host): Feature {
  const { inventory, isServing } = host;
  const searcher = new Searcher(settings, host);
  const prepare = (): void => void searcher.prepare(inventory.catalogue);
  let stopPreparing: (() => void) | undefined;
  return {
    entries: searchTools(inventory),
    async search(catalogue, ...query) {
      // A command searches only once, so it waits for the embeddings instead of falling back to keywords.
      if (!isServing) await searcher.prepare(catalogue);
      return searcher.search(catalogue, ...query);
    },
    record: (record) => searcher.record(record),
    describe: (listed, { original, entry }, catalogue, principal) =>
      original.name === SEARCH_TOOL && entry.listedIn
        ? { ...listed, description: `${listed.description}\n${sketchOf(catalogue, principal)}` }
        : listed,
    start() {
      // A command that doesn't search must not start a download.
      if (!isServing) return;
      stopPreparing = inventory.onChange((list) => list === 'tools' && prepare());
      prepare();
    },
    close() {
      stopPreparing?.();
      return searcher.close();
    },
  };
}
