import { MAX_CONSTANTS } from './constant-pool.js';
import { Cursor } from './cursor.js';
import { findJpa, readAnnotations, readAttributes, readHeader, readInnerClasses, textOf } from './structure.js';
import { Access, type InnerClass } from './types.js';

export interface ClassSummary {
  /** The binary name, such as `a.B$C`. */
  name: string;
  superName?: string;
  interfaces: string[];
  /** The type names of the class's own annotations. */
  annotations: string[];
  tableName?: string;
  isEntity: boolean;
  /** True for compiler-generated, anonymous and local classes, and for `module-info` and `package-info`. */
  isSynthetic: boolean;
}

// All summaries can share this buffer, because each finishes with its constant pool before it returns.
const scratch = new Uint32Array(MAX_CONSTANTS);

/** Reads what a scan keeps of each class. It skips members, and the result holds no reference to `bytes`. */
export function summarizeClass(bytes: Buffer): ClassSummary {
  const cursor = new Cursor(bytes);
  const { pool, access, name, superName, interfaces } = readHeader(cursor, scratch);
  skipMembers(cursor); // fields
  skipMembers(cursor); // methods
  const attributes = readAttributes(cursor, pool);
  const annotations = readAnnotations(attributes, pool);
  return {
    name,
    superName,
    interfaces,
    annotations: annotations.map(({ type }) => type),
    tableName: textOf(findJpa(annotations, 'Table'), 'name'),
    isEntity: findJpa(annotations, 'Entity') !== undefined,
    isSynthetic:
      (access & (Access.synthetic | Access.module)) !== 0 ||
      name.endsWith('package-info') ||
      (name.includes('$') && isLocal(name, readInnerClasses(attributes, pool, true))),
  };
}

function skipMembers(cursor: Cursor): void {
  for (let members = cursor.u2(); members > 0; members--) {
    cursor.skip(6); // access, name, descriptor
    for (let attributes = cursor.u2(); attributes > 0; attributes--) {
      cursor.skip(2);
      cursor.skip(cursor.u4());
    }
  }
}

/** Whether the class is declared in a block of code, or is nested in such a class. */
function isLocal(name: string, localClasses: InnerClass[]): boolean {
  return localClasses.some((inner) => (name[inner.name.length] ?? '$') === '$' && name.startsWith(inner.name));
}
