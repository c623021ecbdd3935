import { messageOf } from '../../../core/errors.js';
import { type ClassSummary, summarizeClass } from '../classfile/summary.js';
import { MIB } from './bytes.js';

export const MAX_CLASS_BYTES = 16 * MIB;
const MAX_NAMED = 20;

export interface FoundClass {
  readonly summary: ClassSummary;
  read(): Buffer;
}

/** Records what was skipped and why. Only the first few items are named, and the rest are counted. */
export class Skipped {
  readonly #named: string[] = [];
  #count = 0;

  add(where: string, why: unknown): void {
    if (this.#count++ < MAX_NAMED) this.#named.push(`${where}: ${messageOf(why)}`);
  }

  include(other: Skipped): void {
    this.#named.push(...other.#named.slice(0, MAX_NAMED - this.#named.length));
    this.#count += other.#count;
  }

  get lines(): string[] {
    return this.#count > MAX_NAMED ? [...this.#named, `And ${this.#count - MAX_NAMED} more.`] : [...this.#named];
  }
}

/** The classes of one classpath element, in order of precedence. */
export class Findings {
  readonly classes: FoundClass[] = [];
  readonly skipped = new Skipped();
  /** The files in the manifest's `Class-Path`, which come directly after this element. */
  linked: string[] = [];

  /** `path` is relative to the package root. A JVM finds a class by its path, so the class name must match it. */
  add(where: string, path: string, read: () => Buffer, content?: Buffer): void {
    try {
      const summary = summarizeClass(content ?? read());
      if (summary.name !== path.slice(0, -'.class'.length).replaceAll('/', '.')) {
        throw new Error(`It holds ${summary.name}, which a JVM would not look for at this path.`);
      }
      this.classes.push({ summary, read });
    } catch (thrown) {
      this.skipped.add(where, thrown);
    }
  }
}

export function isClassPath(path: string): boolean {
  return path.endsWith('.class') && !path.endsWith('-info.class') && !path.startsWith('META-INF/');
}
