import {
  type ClassSignature,
  classType,
  parseClassSignature,
  type TypeParameters,
  type TypeSignature,
} from '../classfile/signature.js';
import { Access, type ClassFile } from '../classfile/types.js';
import type { ClassLoader } from './types.js';

/** A type whose type variables have all been resolved. */
export interface ResolvedType {
  /** The name without type arguments, such as `java.util.List`. */
  name: string;
  /** The name with type arguments, such as `java.util.List<java.lang.String>`. */
  text: string;
  arguments: ResolvedType[];
  owner?: ResolvedType;
  /** The element type of an array. */
  item?: ResolvedType;
  /** The upper bound of a wildcard. */
  upperBound?: ResolvedType;
}

/** What each type variable stands for, at one place in a hierarchy. */
export type Scope = ReadonlyMap<string, ResolvedType>;

/** Type arguments can double in length at each level of a hierarchy, so longer arguments are dropped. */
const MAX_TYPE_LENGTH = 2000;
const MAX_ENCLOSING_CLASSES = 64;

export function rawType(name: string): ResolvedType {
  return { name, text: name, arguments: [] };
}

export const OBJECT = rawType('java.lang.Object');

/** Resolves the type of a value. A wildcard becomes its bound, so `? extends Number` gives `Number`. */
export function resolve(type: TypeSignature, scope: Scope): ResolvedType {
  return withoutWildcard(resolveArgument(type, scope));
}

export function withoutWildcard(type: ResolvedType): ResolvedType {
  return type.upperBound ?? type;
}

function resolveArgument(type: TypeSignature, scope: Scope): ResolvedType {
  switch (type.kind) {
    case 'variable':
      return scope.get(type.name) ?? OBJECT;
    case 'array': {
      const item = resolve(type.item, scope);
      return { name: `${item.name}[]`, text: `${item.text}[]`, arguments: [], item };
    }
    case 'wildcard': {
      const bound = type.bound && resolve(type.bound, scope);
      const upperBound = bound && type.relation === 'extends' ? bound : OBJECT;
      return { ...upperBound, text: bound ? `? ${type.relation} ${bound.text}` : '?', upperBound };
    }
    case 'class': {
      const { name } = type;
      const resolved = type.arguments.map((argument) => resolveArgument(argument, scope));
      if (resolved.reduce((length, { text }) => length + text.length, 0) > MAX_TYPE_LENGTH) return rawType(name);
      const text = resolved.length > 0 ? `${name}<${resolved.map(({ text }) => text).join(', ')}>` : name;
      return { name, text, arguments: resolved, owner: type.owner && resolve(type.owner, scope) };
    }
  }
}

/** Adds type parameters to a scope. A parameter without an argument resolves to the raw type of its bound. */
export function bind(outer: Scope, parameters: TypeParameters, given: ResolvedType[] = []): Scope {
  if (parameters.size === 0) return outer;
  const scope = new Map(outer);
  [...parameters].forEach(([name, declared], position) => {
    let bound = declared;
    // A bound may be another parameter, as in `<A extends B, B>`. The step limit guards against a cycle.
    for (let steps = parameters.size; steps > 0 && bound.kind === 'variable'; steps--) {
      bound = parameters.get(bound.name) ?? bound;
    }
    scope.set(name, given[position] ?? rawType(resolve(bound, outer).name));
  });
  return scope;
}

/** Resolves the type variables of `file` and of its outer classes, when the class is used as `type`. */
function scopeOf(file: ClassFile, type: ResolvedType | undefined, load: ClassLoader, depth = 0): Scope {
  const outerName = file.innerClasses.find(({ name }) => name === file.name)?.outerName;
  const outer = outerName && depth < MAX_ENCLOSING_CLASSES ? load(outerName) : undefined;
  const outerScope = outer ? scopeOf(outer, type?.owner, load, depth + 1) : new Map();
  return bind(outerScope, signatureOf(file).typeParameters, type?.arguments);
}

function signatureOf({ signature, superName, interfaces }: ClassFile): ClassSignature {
  return (
    parseGeneric(signature, parseClassSignature) ?? {
      typeParameters: new Map(),
      supertypes: (superName ? [superName, ...interfaces] : interfaces).map(classType),
    }
  );
}

/** Ignores a malformed generic signature. Obfuscators produce these, and the JVM still runs the class. */
export function parseGeneric<Parsed>(
  signature: string | undefined,
  parse: (text: string) => Parsed,
): Parsed | undefined {
  try {
    return signature === undefined ? undefined : parse(signature);
  } catch {
    return undefined;
  }
}

const MAX_SUPERTYPES = 500;

/** A class, with its type variables resolved for the subclass that is being described. */
export interface Ancestor {
  file: ClassFile;
  scope: Scope;
}

export interface Hierarchy {
  /** The class, its superclasses from nearest to farthest, and then its interfaces, with subinterfaces first. */
  ancestors: Ancestor[];
  /** Supertypes that were not read, because they belong to the JDK or are not on the classpath. */
  unread: ResolvedType[];
}

export function isJdkClass(name: string): boolean {
  return name.startsWith('java.');
}

export function hierarchyOf(root: ResolvedType, load: ClassLoader): Hierarchy {
  const seen = new Set<string>();
  const classes: Ancestor[] = [];
  const interfaces: Ancestor[] = [];
  const unread: ResolvedType[] = [];

  function visit(type: ResolvedType): void {
    if (seen.has(type.name)) return;
    if (seen.size > MAX_SUPERTYPES) throw new Error(`${root.name} has more than ${MAX_SUPERTYPES} supertypes.`);
    seen.add(type.name);
    const file = type !== root && isJdkClass(type.name) ? undefined : load(type.name);
    if (!file) return void unread.push(type);

    const scope = scopeOf(file, type, load);
    for (const supertype of signatureOf(file).supertypes.toReversed()) visit(resolve(supertype, scope));
    (file.access & Access.interface && type !== root ? interfaces : classes).unshift({ file, scope });
  }

  visit(root);
  return { ancestors: [...classes, ...interfaces], unread };
}
