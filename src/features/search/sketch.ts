import type { Principal } from '../../core/access/principal.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import { isVisibleTo } from '../../core/catalogue/hints.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { spaced } from './ranking/terms.js';

/** About 550 tokens. Every conversation includes this text. */
const SKETCH_LENGTH = 1600;
const MOST_WORDS = 12;
/** These words appear in every catalogue, so they tell a model nothing. */
const PLAIN_WORDS = /^(?:get|set|list|create|update|delete|add|remove|the|for|and|from|all|tool|mcp|api)$/;

/** A line for each source: its name, its number of tools, and as many of their commonest words as fit. */
export function sketchOf(catalogue: Catalogue, principal: Principal): string {
  const bySource = new Map<string, Tool[]>();
  for (const tool of catalogue.listTools(principal)) {
    if (!isVisibleTo('model', tool)) continue;
    if (!bySource.has(tool.source)) bySource.set(tool.source, []);
    bySource.get(tool.source)?.push(tool);
  }
  const sources = [...bySource]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([name, tools]) => ({ lead: `${name} (${tools.length})`, words: commonestWords(name, tools) }));

  let lines: string[] = [];
  for (let count = MOST_WORDS; count >= 0; count--) {
    lines = sources.map(({ lead, words }) => [lead, ...words.slice(0, count)].join(' '));
    if (lines.join('\n').length <= SKETCH_LENGTH) break;
  }
  let length = 0;
  const fitting = lines.filter((line) => {
    length += line.length + 1;
    return length <= SKETCH_LENGTH + 1;
  });
  const left = lines.length - fitting.length;
  return ['Sources:', ...fitting, ...(left > 0 ? [`and ${left} more`] : [])].join('\n');
}

function commonestWords(source: string, tools: readonly Tool[]): string[] {
  const own = wordsOf(source);
  const counts = new Map<string, number>();
  for (const word of tools.flatMap(({ name }) => wordsOf(name))) {
    if (word.length > 1 && !PLAIN_WORDS.test(word) && !own.includes(word))
      counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a).map(([word]) => word);
}

function wordsOf(name: string): string[] {
  return spaced(name).toLowerCase().split(' ');
}
