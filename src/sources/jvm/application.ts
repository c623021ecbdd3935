import { LRUCache } from 'lru-cache';
import { readClass } from './classfile/reader.js';
import { Skipped } from './classpath/findings.js';
import type { Scan } from './classpath/scanner.js';
import { describeClass } from './model/class-schema.js';
import { describeEntity } from './model/jpa.js';
import type { ClassLoader } from './model/types.js';
import { ClassIndex, compareText, type Matches } from './search.js';

const KEPT_CLASSES = 500;

/** Every answer lists the files and classes that could not be read. */
export type Answer<T> = T & { skipped: string[] };

export interface Catalogue {
  /** A JSON array with an entity on each line, so that `grep` gives whole records. */
  json: string;
  entities: number;
  /** The entities' simple class names, followed by their table names. */
  names: string[];
  classes: number;
}

export interface Schemas {
  schemas: Record<string, unknown>;
  unknown: { name: string; nearest: string[] }[];
}

/** Answers questions about one state of the classpath. */
export class Application {
  #catalogue: Answer<Catalogue> | undefined;
  #index: ClassIndex | undefined;

  constructor(readonly scan: Scan) {}

  catalogue(): Answer<Catalogue> {
    this.#catalogue ??= this.#answer((load, attempt) => {
      const entities = [...this.scan.classes.values()]
        .filter(({ summary }) => summary.isEntity)
        .flatMap(({ summary: { name } }) => attempt(name, () => load(name) && describeEntity(name, load)) ?? [])
        .sort((a, b) => compareText(a.tableName, b.tableName) || compareText(a.entityClass, b.entityClass));
      const json = `[${entities.map((entity) => `\n${JSON.stringify(entity)}`).join(',')}\n]\n`;
      const names = [
        ...entities.map(({ entityClass }) => entityClass.replace(/^.*[.$]/, '')),
        ...entities.map(({ tableName }) => tableName),
      ];
      return { json, names, entities: entities.length, classes: this.scan.classes.size };
    });
    return this.#catalogue;
  }

  describe(classNames: readonly string[], { methods } = { methods: true }): Answer<Schemas> {
    return this.#answer((load, attempt) => {
      const schemas: [string, unknown][] = [];
      const unknown: Schemas['unknown'] = [];
      for (const typed of new Set(classNames)) {
        const name = this.#binaryNameOf(typed);
        const schema = name && attempt(name, () => describeClass(name, load));
        if (schema) schemas.push([typed, methods ? schema : { ...schema, methods: undefined }]);
        if (!name) unknown.push({ name: typed, nearest: this.#searchable().nearest(typed) });
      }
      return { schemas: Object.fromEntries(schemas), unknown };
    });
  }

  find(query: string, limit: number): Answer<Matches> {
    return this.#answer(() => this.#searchable().find(query, limit));
  }

  #searchable(): ClassIndex {
    this.#index ??= new ClassIndex([...this.scan.classes.values()].map(({ summary }) => summary));
    return this.#index;
  }

  /** Source code writes a nested class as `A.B`, and its file as `A$B`. */
  #binaryNameOf(typed: string): string | undefined {
    let name = typed.trim();
    while (!this.scan.classes.has(name)) {
      const dot = name.lastIndexOf('.');
      if (dot < 0) return undefined;
      name = `${name.slice(0, dot)}$${name.slice(dot + 1)}`;
    }
    return name;
  }

  /** A scan reads only part of each class, so corruption may first appear here. Only the corrupt class is skipped. */
  #answer<T>(work: (load: ClassLoader, attempt: <R>(name: string, step: () => R) => R | undefined) => T): Answer<T> {
    const skipped = new Skipped();
    const attempt = <R>(name: string, step: () => R): R | undefined => {
      try {
        return step();
      } catch (thrown) {
        skipped.add(name, thrown);
        return undefined;
      }
    };
    const loaded = new LRUCache<string, { file: ReturnType<ClassLoader> }>({
      max: KEPT_CLASSES,
      memoMethod: (name) => {
        const found = this.scan.classes.get(name);
        return { file: found && attempt(name, () => readClass(found.read())) };
      },
    });
    const result = work((name) => loaded.memo(name).file, attempt);
    skipped.include(this.scan.skipped);
    return { ...result, skipped: skipped.lines };
  }
}
