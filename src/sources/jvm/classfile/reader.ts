import { readAnnotations } from './annotations.js';
import type { ConstantPool } from './constant-pool.js';
import { Cursor } from './cursor.js';
import { readParameterNames } from './parameters.js';
import { type Attributes, readAttributes, readHeader, readInnerClasses } from './structure.js';
import type { ClassFile, Declaration, RecordComponent } from './types.js';

/** All that a class file declares. Throws an `Error` that says what is wrong with a corrupt one. */
export function readClass(bytes: Buffer): ClassFile {
  const cursor = new Cursor(bytes);
  const { pool, ...header } = readHeader(cursor);
  const fields = cursor.list(() => ({ access: cursor.u2(), ...readMember(cursor, pool).member }));
  const methods = cursor.list(() => {
    const access = cursor.u2();
    const { member, attributes } = readMember(cursor, pool);
    return { access, ...member, parameterNames: readParameterNames(access, member.descriptor, attributes, pool) };
  });
  const attributes = readAttributes(cursor, pool);
  const record = attributes('Record');
  return {
    ...header,
    ...readDeclaration(attributes, pool),
    fields,
    methods,
    innerClasses: readInnerClasses(attributes, pool),
    recordComponents: record?.list(() => readMember(record, pool).member),
  };
}

function readMember(cursor: Cursor, pool: ConstantPool): { member: RecordComponent; attributes: Attributes } {
  const name = pool.text(cursor.u2());
  const descriptor = pool.text(cursor.u2());
  const attributes = readAttributes(cursor, pool);
  return { member: { name, descriptor, ...readDeclaration(attributes, pool) }, attributes };
}

function readDeclaration(attributes: Attributes, pool: ConstantPool): Omit<Declaration, 'name'> {
  const signature = attributes('Signature');
  return { signature: signature && pool.text(signature.u2()), annotations: readAnnotations(attributes, pool) };
}
