import type { Tool } from '../core/catalogue/tool.js';
import { describeTool } from '../surfaces/rest/handlers.js';
import { print, printJson } from './process.js';
import { oneLine } from './text.js';

export function printTools(tools: readonly Tool[], json: boolean | undefined, whenNone: string): void {
  if (json) return printJson({ success: true, data: { tools: tools.map(describeTool), total: tools.length } });
  if (tools.length === 0) console.error(whenNone);
  const width = tools.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  for (const { name, definition } of tools) {
    const line = `${name.padEnd(width)}  ${definition.description.trim().split('\n')[0]}`;
    print(oneLine(line).slice(0, process.stdout.columns));
  }
}
