// The parts of a class file that both the summary and the full reader walk.
import { ConstantPool } from './constant-pool.js';
import type { Cursor } from './cursor.js';
import type { Annotation, AnnotationValue, ClassFile, InnerClass } from './types.js';

const MAGIC = 0xcafebabe;

type Header = Pick<ClassFile, 'access' | 'name' | 'superName' | 'interfaces'> & { pool: ConstantPool };

/** Reads everything before the fields. Any version is accepted, because unknown attributes are skipped. */
export function readHeader(cursor: Cursor, scratch?: Uint32Array): Header {
  if (cursor.u4() !== MAGIC) throw new Error('Not a class file: it does not start with 0xCAFEBABE.');
  cursor.skip(4);
  const pool = new ConstantPool(cursor, scratch);
  const access = cursor.u2();
  const name = pool.className(cursor.u2());
  const superIndex = cursor.u2();
  const superName = superIndex ? pool.className(superIndex) : undefined;
  return { pool, access, name, superName, interfaces: cursor.list(() => pool.className(cursor.u2())) };
}

/** Skips an attribute table, and returns a function that finds an attribute's body by name. */
export function readAttributes(cursor: Cursor, pool: ConstantPool): Attributes {
  const all = cursor.list(() => ({ nameIndex: cursor.u2(), body: cursor.part(cursor.u4()) }));
  return (name) => all.find(({ nameIndex }) => pool.textIs(nameIndex, name))?.body;
}

export type Attributes = (name: string) => Cursor | undefined;

/** With `onlyLocal`, member classes are skipped without being decoded. */
export function readInnerClasses(attributes: Attributes, pool: ConstantPool, onlyLocal = false): InnerClass[] {
  const body = attributes('InnerClasses');
  const classes: InnerClass[] = [];
  for (let count = body?.u2() ?? 0; body && count > 0; count--) {
    const [index, outerIndex] = [body.u2(), body.u2()];
    body.skip(4); // simple name, access
    if (onlyLocal && outerIndex) continue;
    classes.push({
      name: pool.className(index),
      outerName: outerIndex ? pool.className(outerIndex) : undefined,
    });
  }
  return classes;
}

const MAX_NESTING = 64;

export function readAnnotations(attributes: Attributes, pool: ConstantPool): Annotation[] {
  const readAll = (body?: Cursor) => body?.list(() => readAnnotation(body, pool, 0)) ?? [];
  return readAll(attributes('RuntimeVisibleAnnotations')).concat(readAll(attributes('RuntimeInvisibleAnnotations')));
}

function readAnnotation(cursor: Cursor, pool: ConstantPool, depth: number): Annotation {
  const type = pool.descriptorName(cursor.u2());
  return { type, values: new Map(cursor.list(() => [pool.text(cursor.u2()), readValue(cursor, pool, depth)])) };
}

function readValue(cursor: Cursor, pool: ConstantPool, depth: number): AnnotationValue {
  if (depth > MAX_NESTING) throw new Error(`An annotation nests more than ${MAX_NESTING} levels deep.`);
  const tag = cursor.u1();
  const kind = String.fromCharCode(tag);
  // No tool shows primitive values, so they are skipped.
  if ('BCDFIJSZ'.includes(kind)) return void cursor.skip(2);
  switch (kind) {
    case 's':
      return pool.text(cursor.u2());
    case 'e':
      return { enumType: pool.descriptorName(cursor.u2()), constant: pool.text(cursor.u2()) };
    case 'c':
      return { classDescriptor: pool.text(cursor.u2()) };
    case '@':
      return readAnnotation(cursor, pool, depth + 1);
    case '[':
      return cursor.list(() => readValue(cursor, pool, depth + 1));
    default:
      throw new Error(`An annotation's value has the unknown tag ${tag}.`);
  }
}

/** Finds a JPA annotation by its simple name, in `jakarta.persistence` or `javax.persistence`. */
export function findJpa(annotations: Annotation[], name: string): Annotation | undefined {
  return annotations.find(({ type }) => type === `jakarta.persistence.${name}` || type === `javax.persistence.${name}`);
}

/** Returns an element's string value. An empty string counts as absent, as it does in JPA and similar libraries. */
export function textOf(annotation: Annotation | undefined, element: string): string | undefined {
  const value = annotation?.values.get(element);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Returns the annotations in an element, which may hold one annotation or an array. */
export function nestedIn(annotation: Annotation | undefined, element: string): Annotation[] {
  return [annotation?.values.get(element)].flat().filter((value) => typeof value === 'object' && 'type' in value);
}

/** The class that an element names, as in `@IdClass(Key.class)`. */
export function classOf(annotation: Annotation | undefined, element: string): string | undefined {
  const value = annotation?.values.get(element);
  if (typeof value !== 'object' || !('classDescriptor' in value)) return undefined;
  return /^L(.+);$/.exec(value.classDescriptor)?.[1]?.replaceAll('/', '.');
}
