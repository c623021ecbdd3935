import { hierarchyOf, OBJECT, type ResolvedType, withoutWildcard } from './generics.js';
import type { ClassLoader, Contents } from './types.js';

function inPackage(name: string, classes: string): string[] {
  return classes.split(/\s+/).map((simpleName) => `${name}.${simpleName}`);
}

// The JDK is rarely on a classpath, so its collections and maps are recognized by name.
const COLLECTIONS = new Set([
  ...inPackage(
    'java.util',
    `Collection SequencedCollection List Set SequencedSet SortedSet NavigableSet Queue Deque AbstractCollection
    AbstractList AbstractSequentialList AbstractSet AbstractQueue ArrayList LinkedList Vector Stack HashSet
    LinkedHashSet TreeSet EnumSet ArrayDeque PriorityQueue`,
  ),
  ...inPackage(
    'java.util.concurrent',
    `BlockingQueue BlockingDeque TransferQueue ArrayBlockingQueue LinkedBlockingQueue LinkedBlockingDeque
    LinkedTransferQueue PriorityBlockingQueue DelayQueue SynchronousQueue ConcurrentLinkedQueue ConcurrentLinkedDeque
    ConcurrentSkipListSet CopyOnWriteArrayList CopyOnWriteArraySet ConcurrentHashMap$KeySetView`,
  ),
]);

const MAPS = new Set([
  ...inPackage(
    'java.util',
    `Map SequencedMap SortedMap NavigableMap AbstractMap HashMap LinkedHashMap TreeMap EnumMap IdentityHashMap
    WeakHashMap Hashtable Properties`,
  ),
  ...inPackage('java.util.concurrent', 'ConcurrentMap ConcurrentNavigableMap ConcurrentHashMap ConcurrentSkipListMap'),
  'java.security.Provider',
  'java.util.jar.Attributes',
]);

/** Returns the element types of an array, a collection or a map, and undefined for any other type. */
export function contentsOf(type: ResolvedType, load: ClassLoader): Contents | undefined {
  if (type.item) return { arrayItemType: type.item.text };
  const containers = [type, ...hierarchyOf(type, load).unread].filter(
    ({ name }) => COLLECTIONS.has(name) || MAPS.has(name),
  );
  const container = containers.find((candidate) => candidate.arguments.length > 0) ?? containers[0];
  if (!container) return undefined;
  const [first = OBJECT, second = OBJECT] = container.arguments.map(withoutWildcard);
  return MAPS.has(container.name) ? { keyType: first.text, valueType: second.text } : { itemType: first.text };
}
