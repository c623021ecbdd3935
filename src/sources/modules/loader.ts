import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Jiti, ModuleCache } from 'jiti';
import * as zod from 'zod';
import { VERSION } from '../../platform/version.js';
import { createJiti, isCommonJs, transform } from './transform.js';

const require = createRequire(import.meta.url);

/** Evaluates a user's modules, TypeScript or JavaScript. Each loader starts afresh, which is what a reload needs. */
export class ModuleLoader {
  readonly #jitiByFolder = new Map<string, Jiti>();
  readonly #loaded: ModuleCache = {};
  readonly #cache = this.#cacheFor(false);
  /** For CommonJS with no `import()`. Its handlers may call `require` long after it has run. */
  readonly #requireCache = this.#cacheFor(true);
  readonly #requiredBefore = new Set(Object.keys(require.cache));
  /** Set while CommonJS runs, whose `require` can't wait for an ES module. */
  #isRequiring = false;

  /** `visit` hears of each of the user's files, even if the load then fails. */
  constructor(
    private readonly runningPackage: object,
    private readonly visit: (file: string) => void,
  ) {}

  async load(file: string): Promise<Record<string, unknown>> {
    return (this.#loaded[file]?.exports ?? (await this.#evaluate(file, true))) as Record<string, unknown>;
  }

  /** Call after the last load. jiti reads JSON through Node's cache, where the next loader must not find it. */
  finish(): void {
    for (const file of Object.keys(require.cache)) {
      if (!file.endsWith('.json') || !isUsersFile(file) || this.#requiredBefore.has(file)) continue;
      this.visit(file);
      delete require.cache[file];
    }
  }

  /**
   * jiti leaves JavaScript modules to Node, which never reloads them and knows no `toolyard` here.
   * It looks in this cache first, so the user's own are evaluated from there.
   */
  #cacheFor(onlyRequires: boolean): ModuleCache {
    return new Proxy(this.#loaded, {
      get: (loaded, file) => {
        if (typeof file !== 'string' || file in loaded || !isUsersFile(file)) return Reflect.get(loaded, file);
        this.visit(file);
        if (!/\.[cm]?js$/.test(file)) return undefined;
        // It reads an entry twice, and must still be the first to ask for the module the second time.
        const get = (): unknown => this.#exportsOf(file, onlyRequires || this.#isRequiring);
        return Object.defineProperty({}, 'exports', { get });
      },
    });
  }

  #exportsOf(file: string, isRequired: boolean): unknown {
    if (!isRequired && !isCommonJs(file, readFileSync(file, 'utf8'))) {
      const exports = this.load(file);
      // biome-ignore lint/suspicious/noThenProperty: jiti wraps this in a proxy, which a real promise can't bear.
      return { then: exports.then.bind(exports) };
    }
    this.#evaluate(file, false);
    return this.#loaded[file]?.exports;
  }

  #evaluate(file: string, async: boolean): unknown {
    const source = readFileSync(file, 'utf8');
    const isCommon = isCommonJs(file, source);
    const cache = isCommon && !/\bimport\s*\(/.test(source) ? this.#requireCache : this.#cache;
    const options = { filename: file, async, forceTranspile: true, cache };
    const wasRequiring = this.#isRequiring;
    this.#isRequiring = !async || isCommon;
    try {
      return this.#jitiFor(file).evalModule(source, options);
    } finally {
      this.#isRequiring = wasRequiring;
    }
  }

  /** Each folder may have a tsconfig.json and a zod of its own. */
  #jitiFor(file: string): Jiti {
    const folder = dirname(file);
    const jiti =
      this.#jitiByFolder.get(folder) ??
      createJiti(file, {
        // jiti's default is the shared temporary folder, where another user could plant code.
        fsCache: join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'toolyard', VERSION),
        moduleCache: false,
        transform,
        tsconfigPaths: folder,
        virtualModules: { toolyard: this.runningPackage, ...(!canResolve('zod', file) && { zod, 'zod/v4': zod }) },
      });
    this.#jitiByFolder.set(folder, jiti);
    return jiti;
  }
}

function isUsersFile(file: string): boolean {
  return !/[\\/]node_modules[\\/]/.test(file);
}

function canResolve(name: string, from: string): boolean {
  try {
    return Boolean(createRequire(from).resolve(name));
  } catch {
    return false;
  }
}
