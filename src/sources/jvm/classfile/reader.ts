import type { ConstantPool } from './constant-pool.js';
import { Cursor } from './cursor.js';
import { parseMethodSignature } from './signature.js';
import { type Attributes, readAnnotations, readAttributes, readHeader, readInnerClasses } from './structure.js';
import { Access, type ClassFile, type Declaration, type Method, type RecordComponent } from './types.js';

/** Parses a whole class file. Throws an error that names the problem if the file is corrupt. */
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

/** Reads the names from `javac -parameters`, or else from the debug tables of `javac -g`. */
function readParameterNames(
  access: number,
  descriptor: string,
  attributes: Attributes,
  pool: ConstantPool,
): Method['parameterNames'] {
  const declared = attributes('MethodParameters');
  if (declared) {
    return declared.list(() => {
      const nameIndex = declared.u2();
      declared.skip(2);
      return nameIndex ? pool.text(nameIndex) : undefined;
    }, declared.u1());
  }

  const code = attributes('Code');
  const names = code && readNamesBySlot(code, pool);
  if (!names?.size) return [];
  let slot = access & Access.static ? 0 : 1;
  return parseMethodSignature(descriptor).parameters.map((type) => {
    const name = names.get(slot);
    slot += type.kind === 'class' && (type.name === 'long' || type.name === 'double') ? 2 : 1;
    return name;
  });
}

/** The variables that are live at a method's first instruction. */
function readNamesBySlot(code: Cursor, pool: ConstantPool): Map<number, string> {
  code.skip(4); // sizes of the stack and the frame
  code.skip(code.u4()); // instructions
  code.skip(code.u2() * 8); // exception handlers
  const table = readAttributes(code, pool)('LocalVariableTable');
  const names = new Map<number, string>();
  table?.list(() => {
    const [start, , nameIndex, , slot] = [table.u2(), table.u2(), table.u2(), table.u2(), table.u2()];
    if (start === 0) names.set(slot, pool.text(nameIndex));
  });
  return names;
}
