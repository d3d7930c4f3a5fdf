import java.lang.reflect.*;
import java.util.*;
import scala.Product;

/**
 * What would take thousands of calls from Python. Janino compiles it, so it has no generics.
 * The guard needs it on every version, so it names only public classes of Spark.
 */
public class Helper {
  private static final Map FIELD_NAMES = new java.util.concurrent.ConcurrentHashMap();

  /** The instances of a class within a plan, a DataFrame, a column, an RDD or a closure. */
  public List find(Object root, String className) throws Exception {
    Class wanted = Class.forName(className);
    Set seen = Collections.newSetFromMap(new IdentityHashMap());
    List found = new ArrayList();
    LinkedList pending = new LinkedList();
    pending.add(root);
    while (!pending.isEmpty()) {
      Object next = pending.removeLast();
      if (next == null || !seen.add(next)) continue;
      if (wanted.isInstance(next)) found.add(next);
      else addParts(next, pending);
    }
    return found;
  }

  private void addParts(Object whole, List parts) throws Exception {
    String name = whole.getClass().getName();
    if (name.endsWith(".LocalRelation") || name.endsWith(".Literal")) return;
    if (whole instanceof org.apache.spark.sql.Dataset) {
      parts.add(call(call(whole, "queryExecution"), "analyzed"));
    } else if (whole instanceof org.apache.spark.api.java.JavaRDDLike) {
      parts.add(call(whole, "rdd"));
    } else if (whole instanceof org.apache.spark.Dependency) {
      parts.add(call(whole, "rdd"));
    } else if (whole instanceof org.apache.spark.rdd.RDD) {
      parts.add(call(whole, "dependencies"));
      addFields(whole, parts);
    } else if (whole instanceof scala.collection.Seq || whole instanceof scala.collection.Map) {
      scala.collection.Iterator each = ((scala.collection.Iterable) whole).iterator();
      while (each.hasNext()) parts.add(each.next());
    } else if (whole instanceof Product) {
      Product product = (Product) whole;
      for (int n = 0; n < product.productArity(); n++) parts.add(product.productElement(n));
    } else if (whole instanceof org.apache.spark.sql.Column || name.endsWith("GroupedDataset")
        || name.startsWith("org.apache.spark.") && name.contains("$$Lambda")) {
      addFields(whole, parts);
    }
  }

  private void addFields(Object whole, List parts) throws Exception {
    for (Field field : whole.getClass().getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers()) || field.getName().equals("data")) continue;
      field.setAccessible(true);
      parts.add(field.get(whole));
    }
  }

  private Object call(Object target, String method) throws Exception {
    return target.getClass().getMethod(method, new Class[0]).invoke(target, new Object[0]);
  }

  /** A copy of a case class with one field changed. Its other fields differ between versions. */
  public Object changed(Product original, String name, Object value) throws Exception {
    Object[] values = valuesWith(original, name, value);
    for (Method method : original.getClass().getMethods()) {
      if (method.getName().equals("copy") && method.getParameterCount() == values.length) {
        return method.invoke(original, values);
      }
    }
    throw new NoSuchMethodException("copy");
  }

  public static Object[] valuesWith(Product original, String name, Object value) {
    int place = fieldNames(original).indexOf(name);
    if (place < 0) throw new NoSuchFieldError(original.productPrefix() + "." + name);
    Object[] values = new Object[original.productArity()];
    for (int n = 0; n < values.length; n++) values[n] = original.productElement(n);
    values[place] = value;
    return values;
  }

  /** A case class's, in order. They come from its constructor, as Scala 2.12 has no other way. */
  public static List fieldNames(Product product) {
    List names = (List) FIELD_NAMES.get(product.getClass());
    if (names != null) return names;
    names = new ArrayList();
    if (product.productArity() > 0) {
      for (Parameter parameter : primaryConstructor(product.getClass()).getParameters()) {
        if (names.size() < product.productArity()) names.add(parameter.getName());
      }
    }
    FIELD_NAMES.put(product.getClass(), names);
    return names;
  }

  /** A new instance. The parameters that later versions have added get their defaults. */
  public static Object made(Class kind, List leading) {
    Constructor constructor = primaryConstructor(kind);
    List all = new ArrayList(leading);
    try {
      while (all.size() < constructor.getParameterCount()) {
        if (constructor.getParameterTypes()[all.size()] == scala.Option.class) {
          all.add(scala.Option.empty());
        } else {
          String name = "$lessinit$greater$default$" + (all.size() + 1);
          all.add(kind.getMethod(name, new Class[0]).invoke(null, new Object[0]));
        }
      }
      return constructor.newInstance(all.toArray());
    } catch (Exception error) {
      throw new LinkageError(kind.getName() + " has another constructor", error);
    }
  }

  private static Constructor primaryConstructor(Class kind) {
    Constructor longest = null;
    for (Constructor each : kind.getDeclaredConstructors()) {
      if (longest == null || each.getParameterCount() > longest.getParameterCount()) longest = each;
    }
    return longest;
  }

  /** Sets a private field, and gives its earlier value. */
  public Object swap(Object owner, String name, Object value) throws Exception {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    Object earlier = field.get(owner);
    field.set(owner, value);
    return earlier;
  }
}
