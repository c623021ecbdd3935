import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Jiti, ModuleCache } from 'jiti';
import * as zod from 'zod';
import { failWith, within } from '../../core/async.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { VERSION } from '../../platform/version.js';
import { describeFailure, folderOfMissingImport } from './failure.js';
import { createJiti, isCommonJs, LINKER, transform } from './transform.js';

const require = createRequire(import.meta.url);
const REAL_EXPORTS = Symbol('real exports');
/** A top-level `await` that never ends must not hold up the start, or every later reload. */
const LOAD_SECONDS = 60;

type Exports = Record<string | symbol, unknown>;
type Import = (...args: unknown[]) => Promise<Exports | undefined>;

/** Evaluates a user's modules, TypeScript or JavaScript. Each loader starts afresh, which is what a reload needs. */
export class ModuleLoader {
  readonly #jitiByFolder = new Map<string, Jiti>();
  readonly #loaded: ModuleCache = {};
  /** Files that are being imported, and may be waiting at an `await`. */
  readonly #unfinished = new Set<string>();
  /** Files that are being required, the innermost last. */
  readonly #requiring: string[] = [];
  readonly #requiredBefore = new Set(Object.keys(require.cache));
  /** True while an `import` is being resolved. jiti's cache lookups look the same for `import` and `require`. */
  #isImporting = false;

  readonly #visited = new Set<string>();

  private constructor(
    /** What a module gets when it imports `toolyard`. */
    private readonly runningPackage: object,
    private readonly dependsOn: (path: string) => void,
  ) {}

  /** `dependsOn` is called with each of the user's files, even if loading then fails. */
  static async create(dependsOn: (path: string) => void): Promise<ModuleLoader> {
    return new ModuleLoader(await import('toolyard'), dependsOn);
  }

  /** The file that an `import` in `directory` would get. */
  resolve(specifier: string, directory: string): string | undefined {
    const url = this.#jitiFor(join(directory, 'index.js')).esmResolve(specifier, { try: true });
    return url && fileURLToPath(url);
  }

  /** Hands each file's exports to `take`. If either step fails, the error names the file. */
  async loadEach(files: readonly string[], take: (exports: Exports, file: string) => void): Promise<void> {
    const late = failWith(`Still loading after ${LOAD_SECONDS} s.`);
    for (const file of files) {
      this.#visit(file);
      try {
        take(await within(LOAD_SECONDS * 1000, this.#import(file, this.#jitiFor(file)), late), file);
      } catch (cause) {
        this.#forgetJson();
        const awaited = folderOfMissingImport(cause);
        if (awaited) this.dependsOn(awaited);
        throw new Error(`Can't load ${relative('.', file)}: ${describeFailure(cause, file, this.#visited)}`, { cause });
      }
    }
    this.#forgetJson();
  }

  #visit(file: string): void {
    this.#visited.add(file);
    this.dependsOn(file);
  }

  /** jiti loads JSON through Node's cache. Remove those entries, so that a reload reads the files again. */
  #forgetJson(): void {
    for (const file of Object.keys(require.cache)) {
      if (!file.endsWith('.json') || !isUsersFile(file) || this.#requiredBefore.has(file)) continue;
      this.#visit(file);
      delete require.cache[file];
    }
  }

  async #import(file: string, jiti: Jiti): Promise<Exports> {
    if (this.#loaded[file]) return this.#loaded[file].exports;
    this.#unfinished.add(file);
    try {
      return (await this.#evaluate(file, jiti, true)) as Exports;
    } catch (failure) {
      delete this.#loaded[file];
      throw failure;
    } finally {
      this.#unfinished.delete(file);
    }
  }

  #require(file: string, jiti: Jiti): unknown {
    const known = this.#loaded[file];
    if (known && !known.loaded && known.exports?.__esModule && this.#isTooEarlyFor(file)) {
      throw new Error(`Can't require ${relative('.', file)}, an ES module that is still loading. Use \`import\`.`);
    }
    if (known) return known.exports;
    this.#requiring.push(file);
    try {
      const exports = this.#evaluate(file, jiti, false);
      return this.#loaded[file]?.exports ?? exports;
    } catch (cause) {
      // jiti would keep the module, and give its empty exports to the next caller.
      delete this.#loaded[file];
      if (!isTopLevelAwait(cause)) throw cause;
      throw new Error(`Can't require ${relative('.', file)}, which has a top-level \`await\`. Use \`import\`.`, {
        cause,
      });
    } finally {
      this.#requiring.pop();
    }
  }

  /**
   * As in Node, only an ES module may import an unfinished ES module. In a required file, `import` compiles to
   * `require`.
   */
  #isTooEarlyFor(file: string): boolean {
    const isCommon = (path: string): boolean => isCommonJs(path, readFileSync(path, 'utf8'));
    return !isCommon(file) && (this.#unfinished.has(file) || this.#requiring.slice(-1).some(isCommon));
  }

  #evaluate(file: string, jiti: Jiti, async: boolean): unknown {
    const forceTranspile = isUsersFile(file) || undefined;
    const options = { filename: file, async, forceTranspile, cache: this.#cacheFor(jiti) };
    return jiti.evalModule(readFileSync(file, 'utf8'), options);
  }

  /**
   * jiti would pass JavaScript modules to Node, which never reloads them and may not resolve `toolyard`. jiti checks
   * this cache first, so the cache's getter evaluates the modules instead.
   */
  #cacheFor(importer: Jiti): ModuleCache {
    return new Proxy(this.#loaded, {
      get: (loaded, file: string) => {
        if (isUsersFile(file)) this.#visit(file);
        else if (this.#takeImport()) return loaded[file];
        // jiti looks an entry up twice, but reads its exports once.
        return Object.defineProperty({}, 'exports', { get: () => this.#exportsOf(file, importer) });
      },
    });
  }

  #exportsOf(file: string, importer: Jiti): unknown {
    // As with tsc, a TypeScript helper follows the tsconfig.json of the file that imports it.
    const jiti = isUsersFile(file) && /\.[cm]?js$/.test(file) ? this.#jitiFor(file) : importer;
    if (!this.#takeImport()) return this.#require(file, jiti);
    const exports = this.#import(file, jiti);
    // biome-ignore lint/suspicious/noThenProperty: jiti wraps this in a proxy, which breaks a native promise.
    return { then: exports.then.bind(exports) };
  }

  #takeImport(): boolean {
    const wasImporting = this.#isImporting;
    this.#isImporting = false;
    return wasImporting;
  }

  /**
   * Returns the import function for a module. jiti gives importers a proxy that caches the first value of each export,
   * so an `export let` would never update. To bypass the proxy, each module keeps a reference to its real exports.
   */
  readonly #link = (exports: Exports, load: Import): Import => {
    Object.defineProperty(exports, REAL_EXPORTS, { value: exports });
    return async (...args) => {
      this.#isImporting = true;
      const loading = load(...args);
      this.#isImporting = false;
      const module = await loading;
      return (module?.[REAL_EXPORTS] as Exports | undefined) ?? module;
    };
  };

  /** Each folder may have a tsconfig.json and a zod of its own. */
  #jitiFor(file: string): Jiti {
    const folder = dirname(file);
    const jiti =
      this.#jitiByFolder.get(folder) ??
      createJiti(file, {
        // jiti's default is the shared temporary folder, where another user could plant code.
        fsCache: join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'toolyard', VERSION),
        moduleCache: false,
        transform,
        tsconfigPaths: folder,
        virtualModules: {
          [LINKER]: this.#link,
          toolyard: this.runningPackage,
          ...(!canResolve('zod', file) && { zod, 'zod/v4': zod }),
        },
      });
    this.#jitiByFolder.set(folder, jiti);
    return jiti;
  }
}

/** Includes the members of `export default { a, b }`, to match `module.exports = { a, b }`. */
export function exportedValues(exported: JsonObject): unknown[] {
  const groups = [exported, exported.default].filter(isObject);
  return [...new Set([exported, ...groups.flatMap((group) => Object.values(group))].flat())];
}

function isUsersFile(file: string): boolean {
  return !/[\\/]node_modules[\\/]/.test(file);
}

function isTopLevelAwait(thrown: unknown): boolean {
  return thrown instanceof SyntaxError && thrown.message.startsWith('await is only valid');
}

function canResolve(name: string, from: string): boolean {
  try {
    return Boolean(createRequire(from).resolve(name));
  } catch {
    return false;
  }
}
