import type { Tool } from '../../../core/catalogue/tool.js';

/** The `limit` tools with the highest scores above 0, of those that may be shown. A tie goes to the earlier. */
export function best(
  tools: readonly Tool[],
  scores: Float32Array,
  mayShow: (tool: Tool) => boolean,
  limit: number,
): Tool[] {
  const kept: { tool: Tool; score: number }[] = [];
  let floor = 0;
  const trim = (): void => {
    kept.sort((a, b) => b.score - a.score).splice(limit);
    floor = kept[limit - 1]?.score ?? 0;
  };
  for (let position = 0; position < tools.length; position++) {
    const score = scores[position] as number;
    const tool = tools[position] as Tool;
    if (score > floor && mayShow(tool) && kept.push({ tool, score }) >= 2 * limit) trim();
  }
  trim();
  return kept.map(({ tool }) => tool);
}
