import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { shellQuote } from '../platform/shell.js';
import { print, printJson } from './process.js';
import { type CommonOptions, findConfig } from './project.js';
import { COMMAND } from './text.js';

const TEMPLATES = new URL('../../templates/', import.meta.url);

/** Maps each path to write to the name of its template. */
type Files = Record<string, string>;

export async function init(
  kind: 'connector' | undefined,
  name: string | undefined,
  options: CommonOptions,
): Promise<void> {
  const config = options.config ?? findConfig() ?? 'toolyard.yaml';
  const tools = join(dirname(config), 'tools');
  const needsConfig = !kind || !existsSync(config);
  if (needsConfig && !existsSync(config) && !/\.ya?ml$/i.test(config)) {
    throw new Error('`init` writes YAML. Give --config a name that ends in .yaml.');
  }
  const files: Files = needsConfig ? { [config]: 'toolyard.yaml' } : {};
  let next = `${COMMAND} serve --watch${options.config ? ` --config ${shellQuote(config)}` : ''}`;

  if (!kind) files[join(tools, 'greet.ts')] = 'greet.ts';
  else if (!name || !/^[a-z][\w-]*$/i.test(name)) {
    throw new Error(
      'Name the connector with letters, digits, "-" and "_", such as: toolyard init connector my-service',
    );
  } else {
    const test = join(tools, `${name}.test.mjs`);
    Object.assign(files, { [join(tools, `${name}.ts`)]: 'connector.ts', [test]: 'connector-test.mjs' });
    next = `node --test ${shellQuote(test)}`;
  }
  await writeAll(files, name);

  const written = Object.keys(files);
  if (options.json) printJson({ success: true, data: { written } });
  else print(`Wrote ${new Intl.ListFormat('en-GB').format(written)}.\nNext: ${next}`);
}

async function writeAll(files: Files, name = 'my-service'): Promise<void> {
  const taken = Object.keys(files).find(existsSync);
  if (taken) throw new Error(`${taken} already exists, so nothing was written.`);
  const spellings: Record<string, string> = {
    'my-service': name,
    my_service: name.replaceAll('-', '_'),
    MyService: name.replace(/(?:^|[-_]+)(.?)/g, (_, initial) => initial.toUpperCase()),
  };
  for (const [path, template] of Object.entries(files)) {
    const text = await readFile(new URL(template, TEMPLATES), 'utf8');
    await mkdir(dirname(path), { recursive: true });
    await writeFile(
      path,
      text.replace(/my[-_]service|MyService/g, (found) => spellings[found] ?? found),
      { flag: 'wx' },
    );
  }
}
