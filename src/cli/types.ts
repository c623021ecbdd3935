import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LOCAL } from '../core/access/principal.js';
import type { Inventory } from '../core/catalogue/inventory.js';
import { declarationFile, HEADER } from './declaration-file.js';
import { print, printJson } from './process.js';
import { type CommonOptions, withRuntime } from './project.js';
import { countOf, oneLine } from './text.js';

export async function types(given: string | undefined, options: CommonOptions): Promise<void> {
  const file = given ?? join(dirname(options.config ?? '.'), 'toolyard.d.ts');
  if (!/\.d\.[cm]?ts$/.test(file)) throw new Error('The name of the file must end in .d.ts.');
  if (existsSync(file) && !(await readFile(file, 'utf8')).includes(HEADER)) {
    throw new Error(
      `${file} was not written by \`toolyard types\`, so it was left alone. Move it, or name another file.`,
    );
  }
  await withRuntime(options, async ({ registry: { inventory }, log }) => {
    await inventory.startup.forAll();
    checkAllSourcesUp(inventory, file);
    for (const [source, { perCaller }] of inventory.sources) {
      if (perCaller) log.warn(`The source "${source}" lists its tools separately to each user, so ${file} omits them.`);
    }
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, declarationFile(inventory.catalogue, inventory.redactor));
    const tools = inventory.catalogue.listTools(LOCAL).length;
    if (options.json) printJson({ success: true, data: { file, tools } });
    else print(`Wrote ${file} with ${countOf(tools)}.`);
  });
}

/** A file without some source's tools would turn every call to them into a compile error. */
function checkAllSourcesUp({ sources, redactor }: Inventory, file: string): void {
  const down = sources.flatMap(([source, { problem, starting }]) =>
    problem || starting ? [oneLine(`${source}: ${redactor.forLog(problem ?? 'It is still starting.')}`)] : [],
  );
  if (down.length > 0) throw new Error([`${file} was not written, because a source is down.`, ...down].join('\n'));
}
