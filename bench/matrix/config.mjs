import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../lib/processes.mjs';

/** Results stay inline by default, so that only the rows about stored results include the cost of storing. */
export function writeConfig(settings) {
  const folder = temporaryFolder();
  const common = { port: '${PORT:-3000}', store: `sqlite:${folder}/state.db`, results: { inlineBytes: 2 ** 24 } };
  const config = join(folder, 'toolyard.json');
  writeFileSync(config, JSON.stringify({ ...common, ...settings }));
  return config;
}
