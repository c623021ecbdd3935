import type { ClassFile } from '../classfile/types.js';

/** Finds a class by its binary name, such as `a.B$C`. */
export type ClassLoader = (binaryName: string) => ClassFile | undefined;

export interface EntityDescription {
  tableName: string;
  entityClass: string;
  idClass: string;
}

export interface ClassSchema {
  description?: string;
  fields: FieldSchema[];
  methods: MethodSchema[];
  enumValues?: string[];
  builderClass?: string;
  hasBuilderMethod: boolean;
  /** Supertypes that are not on the classpath, whose members are therefore not listed. */
  missingSupertypes?: string[];
}

export interface Contents {
  arrayItemType?: string;
  itemType?: string;
  keyType?: string;
  valueType?: string;
}

export interface Mapping {
  /** The field is the primary key, or a part of it. */
  id?: true;
  /** The field is not stored. */
  transient?: true;
  column?: string;
  /** Replaces `column` for a join on several columns. */
  columns?: string[];
  relation?: { kind: string; target: string; mappedBy?: string; joinTable?: string };
}

export interface FieldSchema extends Contents, Mapping {
  name: string;
  type: string;
  /** The type with its arguments, unless it is an array, a collection or a map. */
  genericType?: string;
  description?: string;
}

export interface MethodSchema {
  name: string;
  parameters: { name: string; type: string }[];
  returnType: string;
  /** Left out for a public method. */
  access?: 'protected' | 'package' | 'private';
}
