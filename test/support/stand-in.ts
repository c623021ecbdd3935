import { join } from 'node:path';
import { makeProject, ROOT } from './cli.js';

/** The settings of a fake MCP server that offers these lists, and includes `id` in its responses. */
export function standIn(id, lists) {
  const offer = join(makeProject({ offer: JSON.stringify({ id, ...lists }) }), 'offer');
  return { command: process.execPath, args: [join(ROOT, 'test/fixtures/mcp/stand-in.mjs'), offer] };
}
