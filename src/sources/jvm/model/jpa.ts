import { classOf, findJpa, nestedIn, textOf } from '../classfile/structure.js';
import { Access, type Annotation, type ClassFile, type Declaration } from '../classfile/types.js';
import { type Ancestor, hierarchyOf, rawType } from './generics.js';
import { declaredFields, declaredMethods, type TypedField } from './members.js';
import type { ClassLoader, EntityDescription, Mapping } from './types.js';

const RELATIONS = ['OneToOne', 'ManyToOne', 'OneToMany', 'ManyToMany'];
/** Annotations that explicitly mark a member as persistent. */
const STORED = ['Id', 'EmbeddedId', 'Basic', 'Column', 'Embedded', 'ElementCollection', 'Version', ...RELATIONS];

/**
 * Finds the `@AttributeOverride` or `@AssociationOverride` of each inherited field. The nearest class takes precedence.
 */
export function overridesIn(ancestors: Ancestor[]): Map<string | undefined, Annotation> {
  const overrides = ancestors.flatMap(({ file }) => [
    ...repeated(file.annotations, 'AttributeOverride'),
    ...repeated(file.annotations, 'AssociationOverride'),
  ]);
  return new Map(overrides.reverse().map((override) => [textOf(override, 'name'), override]));
}

function isMapped(file: ClassFile): boolean {
  return hasAny(file, 'Entity', 'MappedSuperclass', 'Embeddable');
}

export function isId(member: Declaration): boolean {
  return hasAny(member, 'Id', 'EmbeddedId');
}

/** Returns a function that tells whether a field is transient, which means that JPA does not persist it. */
export function transientMatcher(ancestors: Ancestor[]): (field: TypedField, getter?: Declaration) => boolean {
  const mapped = ancestors.map(({ file }) => file).filter(isMapped);
  const isEntity = mapped.some((file) => hasAny(file, 'Entity'));
  // JPA uses field access or property access. `@Access` decides, or else the placement of the id does.
  const idOn = (members: 'fields' | 'methods'): boolean => mapped.some((file) => file[members].some(isId));
  const accessById = (idOn('methods') && 'PROPERTY') || (idOn('fields') && 'FIELD') || undefined;

  return (field, getter) => {
    const access = accessOf(field) ?? accessOf(getter) ?? accessOf(field.declaredBy) ?? accessById;
    const getterIsTransient = getter !== undefined && hasAny(getter, 'Transient');
    if (getter && access !== 'FIELD' && hasAny(getter, ...STORED)) return getterIsTransient;
    // An entity doesn't store what it inherits from an ordinary class.
    if (isEntity && !isMapped(field.declaredBy)) return true;
    if (access === 'PROPERTY') return !getter || getterIsTransient;
    if (hasAny(field, 'Transient') || field.access & Access.transient) return true;
    // A class without an id, such as an embeddable, takes its access type from the entity that uses it.
    return access === undefined && getterIsTransient && !hasAny(field, ...STORED);
  };
}

function accessOf(declaration: Declaration | undefined): string | undefined {
  const value = findJpa(declaration?.annotations ?? [], 'Access')?.values.get('value');
  return typeof value === 'object' && 'constant' in value ? value.constant : undefined;
}

function hasAny({ annotations }: Declaration, ...names: string[]): boolean {
  return names.some((name) => findJpa(annotations, name));
}

/** A field's column and relation. No name is guessed: the default depends on the application's naming strategy. */
export function mappingOf(annotations: Annotation[], heldType: string, override: Annotation | undefined): Mapping {
  const overriding = [...nestedIn(override, 'column'), ...nestedIn(override, 'joinColumns')];
  const declared = [findJpa(annotations, 'Column'), ...repeated(annotations, 'JoinColumn')];
  const columns = (overriding.length > 0 ? overriding : declared).flatMap((column) => textOf(column, 'name') ?? []);
  const kind = RELATIONS.find((name) => findJpa(annotations, name));
  const relation = kind ? findJpa(annotations, kind) : undefined;
  return {
    ...(columns.length > 1 ? { columns } : { column: columns[0] }),
    relation: kind
      ? {
          kind,
          target: classOf(relation, 'targetEntity') ?? heldType,
          mappedBy: textOf(relation, 'mappedBy'),
          joinTable: textOf(nestedIn(override, 'joinTable')[0] ?? findJpa(annotations, 'JoinTable'), 'name'),
        }
      : undefined,
  };
}

/** A repeatable annotation appears either directly or in a container, such as `@JoinColumns` for `@JoinColumn`. */
function repeated(annotations: Annotation[], name: string): Annotation[] {
  const single = findJpa(annotations, name);
  return single ? [single] : nestedIn(findJpa(annotations, `${name}s`), 'value');
}

/** Builds an entity's row in the catalogue. A value that the annotations don't provide is `""`. */
export function describeEntity(name: string, load: ClassLoader): EntityDescription {
  const { ancestors } = hierarchyOf(rawType(name), load);
  // JPA ignores the annotations of any other superclass.
  const mapped = ancestors.filter(({ file }) => isMapped(file));
  const declaredIdClass = mapped
    .map(({ file }) => classOf(findJpa(file.annotations, 'IdClass'), 'value'))
    .find(Boolean);
  return {
    tableName: textOf(findJpa(ancestors[0]?.file.annotations ?? [], 'Table'), 'name') ?? '',
    entityClass: name,
    idClass: declaredIdClass ?? mapped.map(typeOfFirstId).find(Boolean) ?? '',
  };
}

function typeOfFirstId(ancestor: Ancestor): string | undefined {
  return (declaredFields(ancestor).find(isId)?.type ?? declaredMethods(ancestor).find(isId)?.returns)?.name;
}
