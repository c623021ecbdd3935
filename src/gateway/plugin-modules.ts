import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../core/json.js';
import { quote } from '../core/names.js';
import type { Plugin } from '../platform/plugin.js';

/** The plug-ins that the `plugins` key names. They are loaded again only when the key or one of their files changes. */
export class PluginModules {
  #loaded: { specifiers: readonly string[]; files: Set<string>; plugins: Plugin[] } | undefined;

  constructor(private readonly dependsOn: (path: string) => void) {}

  async load(specifiers: readonly string[], directory: string, changed: readonly string[]): Promise<Plugin[]> {
    const known = this.#loaded;
    if (known && isDeepStrictEqual(specifiers, known.specifiers) && !changed.some((path) => known.files.has(path))) {
      return known.plugins;
    }
    // Forget the old plug-ins first, so that they are not reused after a failed load.
    this.#loaded = undefined;
    if (specifiers.length === 0) return [];
    const { exportedValues, ModuleLoader } = await import('../sources/modules/loader.js');
    const files = new Set<string>();
    const loader = await ModuleLoader.create((path) => {
      files.add(path);
      this.dependsOn(path);
    });
    const paths = specifiers.map((specifier) => {
      const path = loader.resolve(specifier, directory);
      if (path) return path;
      if (specifier.startsWith('.')) this.dependsOn(resolve(directory, specifier));
      throw new Error(`plugins: ${quote(specifier)} was not found. Install the package, or begin a file with "./".`);
    });
    const plugins = new Set<Plugin>();
    await loader.loadEach(paths, (exported) => {
      // A module object repeats the members of its default export, so it would look like a second plug-in.
      const found = exportedValues(isPlugin(exported.default) ? { ...exported, kind: undefined } : exported).filter(
        isPlugin,
      );
      if (found.length === 0) throw new Error('It exports no `defineSource(…)` or `defineFeature(…)`.');
      for (const plugin of found) plugins.add(plugin);
    });
    this.#loaded = { specifiers, files, plugins: [...plugins] };
    return this.#loaded.plugins;
  }
}

/** Checks the shape, because a package may have made the plug-in with its own copy of Toolyard. */
export function isPlugin(value: unknown): value is Plugin {
  return isObject(value) && (value.kind === 'source' || value.kind === 'feature') && typeof value.open === 'function';
}
