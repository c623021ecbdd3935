import { parseMethodSignature } from '../classfile/signature.js';
import { textOf } from '../classfile/structure.js';
import { Access, type Annotation, type ClassFile } from '../classfile/types.js';
import { contentsOf } from './containers.js';
import { hierarchyOf, isJdkClass, rawType, resolve } from './generics.js';
import { isId, mappingOf, overridesIn, transientMatcher } from './jpa.js';
import {
  accessorMatcher,
  allFields,
  allMethods,
  isPlainAccessor,
  type TypedField,
  type TypedMethod,
} from './members.js';
import type { ClassLoader, ClassSchema, FieldSchema, MethodSchema } from './types.js';

/** Describes a class and its inherited members. Returns undefined if `load` can't find the class. */
export function describeClass(name: string, load: ClassLoader): ClassSchema | undefined {
  const { ancestors, unread } = hierarchyOf(rawType(name), load);
  const file = ancestors[0]?.file;
  if (!file) return undefined;

  const fields = allFields(ancestors);
  const fieldAccessedBy = accessorMatcher(fields, file.recordComponents !== undefined);
  const methods: MethodSchema[] = [];
  const getters = new Map<TypedField, TypedMethod>();
  for (const method of allMethods(ancestors)) {
    const field = fieldAccessedBy(method);
    if (field && method.parameters.length === 0) {
      // A field may have both `getPaid` and `isPaid`.
      getters.set(field, {
        ...method,
        annotations: [...(getters.get(field)?.annotations ?? []), ...method.annotations],
      });
    }
    if (!field || !isPlainAccessor(method, field)) methods.push(describeMethod(method));
  }

  const overrides = overridesIn(ancestors);
  const isTransient = transientMatcher(ancestors);
  const missing = unread.map((type) => type.name).filter((supertype) => !isJdkClass(supertype));
  return {
    description: descriptionIn(file.annotations),
    fields: fields.map((field) => {
      const getter = getters.get(field);
      // JPA and Jackson read a property's annotations from its getter as well.
      const property = { ...field, annotations: field.annotations.concat(getter?.annotations ?? []) };
      return describeField(property, isTransient(field, getter), overrides.get(field.name), load);
    }),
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
  field: TypedField,
  isTransient: boolean,
  override: Annotation | undefined,
  load: ClassLoader,
): FieldSchema {
  const { name, type, annotations } = field;
  const contents = contentsOf(type, load);
  const heldType = contents?.arrayItemType ?? contents?.itemType ?? contents?.valueType ?? type.name;
  return {
    name,
    type: type.name,
    genericType: contents || type.text === type.name ? undefined : type.text,
    description: descriptionIn(annotations),
    ...contents,
    ...(isTransient
      ? { transient: true }
      : { id: isId(field) || undefined, ...mappingOf(annotations, heldType, override) }),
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

const PUBLIC_STATIC = Access.public | Access.static;

/** Only the class's own builder counts: an inherited `builder()` builds the superclass. */
function builderOf(file: ClassFile): Pick<ClassSchema, 'builderClass' | 'hasBuilderMethod'> {
  const built = returnedBy(file, 'builder');
  return {
    builderClass: built ?? returnedBy(file, 'newBuilder') ?? nestedBuilder(file),
    hasBuilderMethod: built !== undefined,
  };
}

function returnedBy(file: ClassFile, factoryName: string): string | undefined {
  const factory = file.methods.find(
    ({ name, access, descriptor }) =>
      name === factoryName && (access & PUBLIC_STATIC) === PUBLIC_STATIC && descriptor.startsWith('()'),
  );
  return factory && resolve(parseMethodSignature(factory.descriptor).returns, new Map()).name;
}

/** `Order.Builder`, or Lombok's `Order.OrderBuilder`. */
function nestedBuilder({ name, innerClasses }: ClassFile): string | undefined {
  const simpleName = name.split(/[.$]/).at(-1);
  return [`${name}$Builder`, `${name}$${simpleName}Builder`].find((candidate) =>
    innerClasses.some((inner) => inner.name === candidate),
  );
}

/** In order of preference. Matching by simple name covers `@Schema` from Swagger, MicroProfile or the application. */
const DESCRIBING_ELEMENTS = [
  ['Schema', 'description'],
  ['JsonPropertyDescription', 'value'],
  ['JsonClassDescription', 'value'],
  ['ApiModelProperty', 'value'],
  ['ApiModel', 'description'],
  ['Description', 'value'],
  ['Comment', 'value'],
  ['Column', 'comment'],
  ['Table', 'comment'],
] as const;

function descriptionIn(annotations: Annotation[]): string | undefined {
  return DESCRIBING_ELEMENTS.flatMap(([name, element]) =>
    annotations
      .filter(({ type }) => type.endsWith(`.${name}`) || type.endsWith(`$${name}`))
      .map((annotation) => textOf(annotation, element)),
  ).find(Boolean);
}
