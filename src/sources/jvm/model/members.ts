import { parseFieldSignature, parseMethodSignature } from '../classfile/signature.js';
import { Access, type Annotation, type ClassFile, type Field, type Method } from '../classfile/types.js';
import { type Ancestor, bind, parseGeneric, type ResolvedType, resolve } from './generics.js';

export interface TypedField extends Field {
  type: ResolvedType;
  declaredBy: ClassFile;
}

export interface TypedMethod extends Method {
  parameters: ResolvedType[];
  returns: ResolvedType;
}

/** The instance fields that one class declares in its source. */
export function declaredFields({ file, scope }: Ancestor): TypedField[] {
  const components = new Map<string, Annotation[]>(
    file.recordComponents?.map(({ name, annotations }) => [name, annotations]),
  );
  return file.fields
    .filter(({ access }) => !(access & (Access.static | Access.synthetic)))
    .map((field) => ({
      ...field,
      declaredBy: file,
      annotations: field.annotations.concat(components.get(field.name) ?? []),
      type: resolve(parseGeneric(field.signature, parseFieldSignature) ?? parseFieldSignature(field.descriptor), scope),
    }));
}

/** The instance methods that one class declares in its source. */
export function declaredMethods({ file, scope }: Ancestor): TypedMethod[] {
  return file.methods
    .filter(
      ({ name, access }) => !name.startsWith('<') && !(access & (Access.static | Access.synthetic | Access.bridge)),
    )
    .map((method) => {
      const signature = parseGeneric(method.signature, parseMethodSignature) ?? parseMethodSignature(method.descriptor);
      const methodScope = bind(scope, signature.typeParameters);
      return {
        ...method,
        parameters: signature.parameters.map((parameter) => resolve(parameter, methodScope)),
        returns: resolve(signature.returns, methodScope),
      };
    });
}

/** Returns a class's own fields, followed by the inherited fields that it does not hide. */
export function allFields(ancestors: Ancestor[]): TypedField[] {
  const byName = new Map<string, TypedField>();
  for (const field of ancestors.flatMap(declaredFields)) if (!byName.has(field.name)) byName.set(field.name, field);
  return [...byName.values()];
}

/** Returns a class's own and inherited methods. An overriding method gains the annotations of the overridden method. */
export function allMethods(ancestors: Ancestor[]): TypedMethod[] {
  const bySignature = new Map<string, TypedMethod>();
  ancestors.forEach((ancestor, distance) => {
    const inherited = declaredMethods(ancestor).filter(({ access }) => distance === 0 || !(access & Access.private));
    // Two overloads in one class can resolve to the same types, so match only against methods of subclasses.
    const overriders = inherited.map((method) =>
      signaturesOf(method)
        .map((key) => bySignature.get(key))
        .find(Boolean),
    );
    inherited.forEach((method, position) => {
      const overrider = overriders[position];
      if (overrider) overrider.annotations = overrider.annotations.concat(method.annotations);
      for (const key of signaturesOf(method)) if (!bySignature.has(key)) bySignature.set(key, overrider ?? method);
    });
  });
  return [...new Set(bySignature.values())];
}

/** An overriding method has either the resolved or the erased parameter types. */
function signaturesOf({ name, parameters, descriptor }: TypedMethod): string[] {
  return [`${name} ${parameters.map((type) => type.name)}`, name + descriptor.slice(0, descriptor.indexOf(')'))];
}

/** Returns a function that finds a getter's or setter's field by name, without comparing types. */
export function accessorMatcher(
  fields: TypedField[],
  isRecord: boolean,
): (method: TypedMethod) => TypedField | undefined {
  const byName = new Map(fields.map((field) => [field.name, field]));
  // Tools disagree on whether `xAxis` gives `getXAxis` or `getxAxis`, so case is ignored when nothing else fits.
  const byLowerCase = new Map(fields.toReversed().map((field) => [field.name.toLowerCase(), field]));

  return ({ name, parameters }) => {
    if (isRecord && parameters.length === 0 && byName.has(name)) return byName.get(name);
    const pattern = [/^(?:get|is)(.)(.*)$/, /^set(.)(.*)$/][parameters.length];
    const [, initial, rest] = pattern?.exec(name) ?? [];
    if (!initial) return undefined;
    const property = initial.toLowerCase() + rest;
    // The field `isActive` has the accessors `isActive` and `setActive`.
    return byName.get(property) ?? byLowerCase.get(property.toLowerCase()) ?? byName.get(`is${initial}${rest}`);
  };
}

/** Whether an accessor adds nothing to its field, unlike an accessor that converts the type or returns a builder. */
export function isPlainAccessor({ parameters: [value], returns }: TypedMethod, field: TypedField): boolean {
  return value ? value.name === field.type.name && returns.name === 'void' : returns.name === field.type.name;
}
