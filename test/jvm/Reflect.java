import static java.lang.reflect.Modifier.*;

import java.lang.annotation.Annotation;
import java.lang.reflect.*;
import java.util.*;
import java.util.stream.*;

/** Follows docs/jvm.md by reflection: for each class name on standard input, prints one line of JSON. */
public class Reflect {
  public static void main(String[] arguments) throws Exception {
    for (String name : new String(System.in.readAllBytes(), "UTF-8").split("\n")) {
      Class<?> type = Class.forName(name, false, Reflect.class.getClassLoader());
      if (type.isSynthetic() || type.getCanonicalName() == null) continue;
      var view = new Reflect(type);
      System.out.println(json(object("name", name, "entity", view.entity(), "schema", view.schema())));
    }
  }

  /** A type, with the meanings of the variables in it. */
  record Use(Type type, Map<Type, Use> variables) {
    Use with(Type other) { return new Use(other, variables); }

    /** Replaces a variable by its argument, or by its erased bound. */
    Use known() {
      if (!(type instanceof TypeVariable<?> variable)) return this;
      if (variables.containsKey(variable)) return variables.get(variable).known();
      Type bound = variable.getBounds()[0];
      boolean sibling = bound instanceof TypeVariable<?> other && other.getGenericDeclaration().equals(variable.getGenericDeclaration());
      return sibling ? new Use(bound, Map.of()).known() : with(with(bound).erased());
    }

    Use value() {
      Use use = known();
      return use.type instanceof WildcardType wildcard ? use.with(wildcard.getUpperBounds()[0]).value() : use;
    }

    Class<?> erased() {
      Use use = value();
      return switch (use.type) {
        case ParameterizedType generic -> (Class<?>) generic.getRawType();
        case GenericArrayType array -> use.with(array.getGenericComponentType()).erased().arrayType();
        default -> (Class<?>) use.type;
      };
    }

    String text() {
      Use use = known();
      return switch (use.type) {
        case ParameterizedType generic when generic.getActualTypeArguments().length > 0 ->
            Stream.of(generic.getActualTypeArguments()).map(argument -> use.with(argument).text())
                .collect(Collectors.joining(", ", erased().getName() + "<", ">"));
        case GenericArrayType array -> use.with(array.getGenericComponentType()).value().text() + "[]";
        case WildcardType wildcard when wildcard.getLowerBounds().length > 0 ->
            "? super " + use.with(wildcard.getLowerBounds()[0]).value().text();
        case WildcardType wildcard -> erased() == Object.class ? "?" : "? extends " + value().text();
        default -> erased().getTypeName();
      };
    }
  }

  final Class<?> self;
  final Map<Class<?>, Map<Type, Use>> supertypes = new LinkedHashMap<>();
  final List<Class<?>> classes = new ArrayList<>();

  Reflect(Class<?> type) { this(new Use(type, Map.of())); }

  Reflect(Use use) {
    self = use.erased();
    collect(use.value());
    for (Class<?> type = self; type != null && !isJdk(type); type = type.getSuperclass()) classes.add(type);
  }

  void collect(Use use) {
    Class<?> raw = use.erased();
    var variables = new HashMap<Type, Use>();
    if (supertypes.putIfAbsent(raw, variables) != null) return;
    for (Type type = use.type; type instanceof ParameterizedType generic; type = generic.getOwnerType()) {
      var parameters = ((Class<?>) generic.getRawType()).getTypeParameters();
      for (int i = 0; i < parameters.length; i++) variables.put(parameters[i], use.with(generic.getActualTypeArguments()[i]));
    }
    if (raw.getSuperclass() != null) collect(new Use(raw.getGenericSuperclass(), variables));
    for (Type parent : raw.getGenericInterfaces()) collect(new Use(parent, variables));
  }

  Use use(Class<?> owner, Type type) { return new Use(type, supertypes.get(owner)).value(); }
  Use typeOf(Field field) { return use(field.getDeclaringClass(), field.getGenericType()); }
  Use returnOf(Method method) { return use(method.getDeclaringClass(), method.getGenericReturnType()); }
  List<Use> parametersOf(Method method) {
    return Stream.of(method.getGenericParameterTypes()).map(type -> use(method.getDeclaringClass(), type)).toList();
  }

  static boolean isJdk(Class<?> type) { return type.getName().startsWith("java."); }

  static <M extends Member> Stream<M> written(M[] members) {
    return Stream.of(members).filter(member -> !isStatic(member.getModifiers()) && !member.isSynthetic());
  }

  Object entity() {
    if (jpa(on(self), "Entity") == null) return null;
    var mapped = classes.stream().filter(type -> jpa(on(type), "Entity", "MappedSuperclass") != null).toList();
    var declared = mapped.stream().map(type -> (Class<?>) get(jpa(on(type), "IdClass"), "value")).filter(Objects::nonNull);
    Stream<Class<?>> marked = mapped.stream().flatMap(type -> Stream.concat(
        written(type.getDeclaredFields()).filter(Reflect::isId).map(this::typeOf),
        written(type.getDeclaredMethods()).filter(Reflect::isId).map(this::returnOf))).map(Use::erased);
    return object("tableName", Objects.toString(get(jpa(on(self), "Table"), "name"), ""), "entityClass", self.getName(),
        "idClass", Stream.concat(declared, marked).findFirst().map(type -> type.getTypeName()).orElse(""));
  }

  static boolean isId(AnnotatedElement member) { return jpa(on(member), "Id", "EmbeddedId") != null; }

  Object schema() {
    var fields = new LinkedHashMap<String, Field>();
    for (Class<?> type : classes) written(type.getDeclaredFields()).forEach(field -> fields.putIfAbsent(field.getName(), field));
    var methods = methods();
    var visible = methods.stream().filter(method -> methods.stream().noneMatch(other -> hides(other, method, methods)));
    var listed = visible.filter(method -> fields.values().stream().noneMatch(field -> isPlainAccessor(method, field)));
    Class<?> built = factory("builder");
    var nested = Stream.of(self.getDeclaredClasses())
        .filter(type -> List.of("Builder", self.getSimpleName() + "Builder").contains(type.getSimpleName()));
    return object(
        "description", description(on(self)),
        "fields", fields.values().stream().map(field -> field(field, methods)).toList(),
        "methods", listed.map(this::method).toList(),
        "enumValues", self.isEnum() ? Stream.of(self.getDeclaredFields()).filter(Field::isEnumConstant).map(Field::getName).toList() : null,
        "builderClass", Stream.concat(Stream.of(built, factory("newBuilder")), nested).filter(Objects::nonNull).findFirst().orElse(null),
        "hasBuilderMethod", built != null);
  }

  Class<?> factory(String name) {
    return Stream.of(self.getDeclaredMethods())
        .filter(m -> m.getName().equals(name) && m.getParameterCount() == 0 && isStatic(m.getModifiers()) && isPublic(m.getModifiers()))
        .map(Method::getReturnType).findFirst().orElse(null);
  }

  List<Method> methods() {
    return supertypes.keySet().stream().filter(type -> !isJdk(type)).flatMap(type -> written(type.getDeclaredMethods()))
        .filter(method -> method.getDeclaringClass() == self || !isPrivate(method.getModifiers())).toList();
  }

  boolean hides(Method one, Method other, List<Method> all) {
    Class<?> a = one.getDeclaringClass(), b = other.getDeclaringClass();
    if (a == b || !one.getName().equals(other.getName())) return false;
    boolean same = Arrays.equals(one.getParameterTypes(), other.getParameterTypes())
        || parametersOf(one).stream().map(Use::erased).toList().equals(parametersOf(other).stream().map(Use::erased).toList());
    if (!same || a.isAssignableFrom(b)) return false;
    if (b.isAssignableFrom(a)) return true;
    if (a.isInterface() != b.isInterface()) return b.isInterface();
    // Unrelated interfaces: the first one wins, unless it is itself overridden.
    return all.indexOf(one) < all.indexOf(other)
        && all.stream().noneMatch(m -> a.isAssignableFrom(m.getDeclaringClass()) && hides(m, one, all));
  }

  boolean isNamedFor(Method method, Field field, String... prefixes) {
    String name = field.getName();
    return Stream.of(prefixes).anyMatch(prefix -> method.getName().startsWith(prefix)
        && (method.getName().equalsIgnoreCase(prefix + name) || method.getName().equals(prefix + name.replaceFirst("^is", ""))));
  }

  boolean isGetter(Method method, Field field) {
    return method.getParameterCount() == 0
        && (isNamedFor(method, field, "get", "is") || self.isRecord() && method.getName().equals(field.getName()));
  }

  boolean isPlainAccessor(Method method, Field field) {
    if (isGetter(method, field)) return returnOf(method).erased() == typeOf(field).erased();
    return method.getParameterCount() == 1 && isNamedFor(method, field, "set") && method.getReturnType() == void.class
        && parametersOf(method).getFirst().erased() == typeOf(field).erased();
  }

  Object method(Method method) {
    int flags = method.getModifiers();
    var types = parametersOf(method);
    return object("name", method.getName(), "returnType", returnOf(method).text(),
        "parameters", IntStream.range(0, types.size())
            .mapToObj(i -> object("name", method.getParameters()[i].getName(), "type", types.get(i).text())).toList(),
        "access", isPublic(flags) ? null : isProtected(flags) ? "protected" : isPrivate(flags) ? "private" : "package");
  }

  Object field(Field field, List<Method> methods) {
    var annotations = on(field);
    for (Method method : methods) if (isGetter(method, field)) annotations.addAll(on(method));
    Use type = typeOf(field);
    Class<?> raw = type.erased();
    String arrayItem = !raw.isArray() ? null : type.text().substring(0, type.text().length() - 2);
    String item = argument(type, Collection.class, 0), value = argument(type, Map.class, 1);
    String held = Stream.of(arrayItem, item, value).filter(Objects::nonNull).findFirst().orElse(null);

    // This holds where each class keeps to one kind of access. Mixed ones have tests of their own.
    boolean unmapped = classes.stream().anyMatch(owner -> jpa(on(owner), "Entity") != null)
        && jpa(on(field.getDeclaringClass()), "Entity", "MappedSuperclass") == null;
    boolean unstored = unmapped || isTransient(field.getModifiers()) || jpa(annotations, "Transient") != null;

    var override = classes.stream().flatMap(owner -> Stream.concat(all(on(owner), "AttributeOverride"), all(on(owner), "AssociationOverride")))
        .filter(candidate -> field.getName().equals(get(candidate, "name"))).findFirst().orElse(null);
    var columns = (override == null ? Stream.concat(all(annotations, "Column"), all(annotations, "JoinColumn"))
        : get(override, "column") instanceof Annotation column ? Stream.of(column) : Stream.of((Annotation[]) get(override, "joinColumns")))
        .map(column -> get(column, "name")).filter(Objects::nonNull).toList();
    Annotation relation = jpa(annotations, "OneToOne", "ManyToOne", "OneToMany", "ManyToMany");

    return object("name", field.getName(), "type", raw, "description", description(annotations),
        "genericType", held == null && type.text().contains("<") ? type.text() : null,
        "arrayItemType", arrayItem, "itemType", item, "keyType", argument(type, Map.class, 0), "valueType", value,
        "transient", unstored ? true : null, "id", !unstored && jpa(annotations, "Id", "EmbeddedId") != null ? true : null,
        "column", columns.size() == 1 ? columns.getFirst() : null, "columns", columns.size() > 1 ? columns : null,
        "relation", relation == null ? null : object("kind", relation.annotationType().getSimpleName(),
            "target", get(relation, "targetEntity") != void.class ? get(relation, "targetEntity") : held != null ? held : raw,
            "mappedBy", get(relation, "mappedBy"), "joinTable", get(jpa(annotations, "JoinTable"), "name")));
  }

  static String argument(Use type, Class<?> container, int position) {
    if (!container.isAssignableFrom(type.erased())) return null;
    return new Reflect(type).use(container, container.getTypeParameters()[position]).text();
  }

  static Object description(List<Annotation> annotations) {
    return Stream.of("Schema.description", "JsonPropertyDescription.value", "JsonClassDescription.value", "ApiModelProperty.value",
            "ApiModel.description", "Description.value", "Comment.value", "Column.comment", "Table.comment")
        .map(source -> source.split("\\."))
        .flatMap(source -> annotations.stream().filter(a -> a.annotationType().getSimpleName().equals(source[0])).map(a -> get(a, source[1])))
        .filter(String.class::isInstance).findFirst().orElse(null);
  }

  static List<Annotation> on(AnnotatedElement element) { return new ArrayList<>(List.of(element.getDeclaredAnnotations())); }

  static Annotation jpa(List<Annotation> annotations, String... names) {
    String pattern = "(javax|jakarta)\\.persistence\\.(" + String.join("|", names) + ")";
    return annotations.stream().filter(a -> a.annotationType().getName().matches(pattern)).findFirst().orElse(null);
  }

  static Stream<Annotation> all(List<Annotation> annotations, String name) {
    return get(jpa(annotations, name + "s"), "value") instanceof Annotation[] many ? Stream.of(many) : Stream.ofNullable(jpa(annotations, name));
  }

  /** Null where the annotation or its element is missing, or the text is empty. */
  static Object get(Annotation annotation, String element) {
    if (annotation == null) return null;
    try {
      Method reader = annotation.annotationType().getMethod(element);
      reader.setAccessible(true);
      Object value = reader.invoke(annotation);
      return "".equals(value) ? null : value;
    } catch (NoSuchMethodException absent) {
      return null;
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  static Map<Object, Object> object(Object... pairs) {
    var map = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) if (pairs[i + 1] != null) map.put(pairs[i], pairs[i + 1]);
    return map;
  }

  static String json(Object value) {
    return switch (value) {
      case Map<?, ?> map -> map.entrySet().stream().map(e -> json(e.getKey()) + ":" + json(e.getValue())).collect(Collectors.joining(",", "{", "}"));
      case List<?> list -> list.stream().map(Reflect::json).collect(Collectors.joining(",", "[", "]"));
      case Class<?> type -> json(type.getTypeName());
      case String text -> text.chars().mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x".formatted(c) : Character.toString(c))
          .collect(Collectors.joining("", "\"", "\""));
      default -> value.toString();
    };
  }
}
