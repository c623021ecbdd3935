import { Access, type Annotation } from '../classfile/types.js';
import { accessorMatcher, isPlainAccessor } from './accessors.js';
import { builderOf } from './builder.js';
import { contentsOf } from './containers.js';
import { descriptionIn } from './description.js';
import { rawType } from './generics.js';
import { hierarchyOf, isJdkClass } from './hierarchy.js';
import { mappingOf, overridesIn } from './mapping.js';
import { allFields, allMethods, type TypedField, type TypedMethod } from './members.js';
import type { ClassLoader, ClassSchema, FieldSchema, MethodSchema } from './types.js';

/** A class with all that it inherits, or nothing if `load` doesn't know it. Keys that don't apply are undefined. */
export function describeClass(name: string, load: ClassLoader): ClassSchema | undefined {
  const { ancestors, unread } = hierarchyOf(rawType(name), load);
  const file = ancestors[0]?.file;
  if (!file) return undefined;

  const fields = allFields(ancestors);
  const fieldAccessedBy = accessorMatcher(fields, file.recordComponents !== undefined);
  const methods: MethodSchema[] = [];
  for (const method of allMethods(ancestors)) {
    const field = fieldAccessedBy(method);
    // JPA and Jackson read a property's annotations from its getter as well.
    if (field && method.parameters.length === 0) field.annotations = field.annotations.concat(method.annotations);
    if (!field || !isPlainAccessor(method, field)) methods.push(describeMethod(method));
  }

  const overrides = overridesIn(ancestors);
  const missing = unread.map((type) => type.name).filter((supertype) => !isJdkClass(supertype));
  return {
    description: descriptionIn(file.annotations),
    fields: fields.map((field) => describeField(field, overrides.get(field.name), load)),
    methods,
    enumValues:
      file.access & Access.enum
        ? file.fields.filter(({ access }) => access & Access.enum).map((constant) => constant.name)
        : undefined,
    ...builderOf(file),
    missingSupertypes: missing.length > 0 ? missing.sort() : undefined,
  };
}

function describeField(
  { name, type, annotations }: TypedField,
  override: Annotation | undefined,
  load: ClassLoader,
): FieldSchema {
  const contents = contentsOf(type, load);
  const heldType = contents?.arrayItemType ?? contents?.itemType ?? contents?.valueType ?? type.name;
  return {
    name,
    type: type.name,
    genericType: contents || type.text === type.name ? undefined : type.text,
    description: descriptionIn(annotations),
    ...contents,
    ...mappingOf(annotations, heldType, override),
  };
}

function describeMethod({ name, access, parameters, parameterNames, returns }: TypedMethod): MethodSchema {
  return {
    name,
    parameters: parameters.map(({ text }, position) => ({
      name: parameterNames[position] ?? `arg${position}`,
      type: text,
    })),
    returnType: returns.text,
    access: restrictionIn(access),
  };
}

function restrictionIn(access: number): MethodSchema['access'] {
  if (access & Access.public) return undefined;
  if (access & Access.protected) return 'protected';
  return access & Access.private ? 'private' : 'package';
}
