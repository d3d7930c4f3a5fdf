import java.lang.reflect.*;
import java.util.*;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.catalog.*;

/** Lays a twin over the real catalog of tables. */
public class Catalogs extends Helper {
  /** Two lists: the partitions below the folder `from`, moved to `to`, and the others. */
  public List[] moved(scala.collection.Seq partitions, String from, String to) throws Exception {
    List[] sorted = {new ArrayList(), new ArrayList()};
    for (scala.collection.Iterator each = partitions.iterator(); each.hasNext(); ) {
      CatalogTablePartition partition = (CatalogTablePartition) each.next();
      String place = CatalogUtils.URIToString(partition.location());
      if (place.startsWith(from + "/")) {
        Object uri = CatalogUtils.stringToURI(to + place.substring(from.length()));
        Object storage = changed(partition.storage(), "locationUri", scala.Option.apply(uri));
        sorted[0].add(changed(partition, "storage", storage));
      } else {
        sorted[1].add(partition);
      }
    }
    return sorted;
  }

  public Object overlaid(
      ExternalCatalog real, ExternalCatalog twin, Set hidden, SparkContext context, String mark)
      throws Exception {
    if (forwarder == null) forwarder = compileForwarder();
    Object[] arguments = {new Overlaid(real, twin, hidden, context, mark), methods};
    return forwarder.getConstructors()[0].newInstance(arguments);
  }

  private final Method[] methods = ExternalCatalog.class.getMethods();
  private Class forwarder;

  /** In place of Java's Proxy, which would wrap the exceptions that Spark catches by class. */
  private Class compileForwarder() throws Exception {
    String code = "import java.lang.reflect.*; public class Forwarder implements "
        + ExternalCatalog.class.getName() + " { InvocationHandler handler; Method[] methods;"
        + " public Forwarder(InvocationHandler h, Method[] m) { handler = h; methods = m; }"
        + " Object go(int n, Object[] a) { try { return handler.invoke(this, methods[n], a); }"
        + " catch (Throwable e) { org.apache.spark.unsafe.Platform.throwException(e); }"
        + " return null; }";
    for (int n = 0; n < methods.length; n++) {
      if (!Modifier.isAbstract(methods[n].getModifiers())) continue;
      Class[] types = methods[n].getParameterTypes();
      List parameters = new ArrayList();
      List names = new ArrayList();
      for (int p = 0; p < types.length; p++) {
        parameters.add(types[p].getCanonicalName() + " a" + p);
        names.add("a" + p);
      }
      String result = methods[n].getReturnType().getCanonicalName();
      String cast = result.equals("boolean") ? "Boolean" : result;
      code += " public " + result + " " + methods[n].getName() + "("
          + String.join(", ", parameters) + ") { "
          + (result.equals("void") ? "" : "return (" + cast + ") ")
          + "go(" + n + ", new Object[] {" + String.join(", ", names) + "}); }";
    }
    org.codehaus.janino.SimpleCompiler compiler = new org.codehaus.janino.SimpleCompiler();
    compiler.cook(code + " }");
    return compiler.getClassLoader().loadClass("Forwarder");
  }

  /**
   * For threads with the local property `mark`, the real catalog is only ever read, and all else
   * goes to the twin. `hidden` names what the twin has taken over: "db", "db.table" or "db.f()".
   */
  static class Overlaid implements InvocationHandler {
    final ExternalCatalog real;
    final ExternalCatalog twin;
    final Set hidden;
    final SparkContext context;
    final String mark;

    Overlaid(
        ExternalCatalog real, ExternalCatalog twin, Set hidden, SparkContext context, String mark) {
      this.real = real;
      this.twin = twin;
      this.hidden = hidden;
      this.context = context;
      this.mark = mark;
    }

    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
      try {
        boolean isGuarded = mark == null || context.getLocalProperty(mark) != null;
        return isGuarded ? guarded(method, arguments) : method.invoke(real, arguments);
      } catch (InvocationTargetException error) {
        throw error.getCause();
      }
    }

    Object guarded(Method method, Object[] arguments) throws Exception {
      String name = method.getName();
      if (!name.matches("(get|list|require).*|.*Exists")) return method.invoke(twin, arguments);
      if (name.equals("listDatabases")) return merged(method, arguments, true, "", "");
      String db = (String) arguments[0];
      boolean inTwin = twin.databaseExists(db);
      if (!inTwin) return method.invoke(hidden.contains(db) ? twin : real, arguments);
      String suffix = name.contains("Function") || name.startsWith("function") ? "()" : "";
      if (name.matches("list(Tables|Views|Functions)")) {
        return merged(method, arguments, real.databaseExists(db), db + ".", suffix);
      }
      if (name.equals("getTablesByName")) return tables(db, (scala.collection.Seq) arguments[1]);
      boolean isTwins = arguments.length == 1 || isTwins(db, (String) arguments[1], suffix);
      return method.invoke(isTwins ? twin : real, arguments);
    }

    boolean isTwins(String db, String name, String suffix) {
      if (hidden.contains(db + "." + name + suffix) || !real.databaseExists(db)) return true;
      return suffix.isEmpty() ? twin.tableExists(db, name) : twin.functionExists(db, name);
    }

    Object tables(String db, scala.collection.Seq names) {
      List tables = new ArrayList();
      for (scala.collection.Iterator each = names.iterator(); each.hasNext(); ) {
        String name = (String) each.next();
        ExternalCatalog home = isTwins(db, name, "") ? twin : real;
        if (home.tableExists(db, name)) tables.add(home.getTable(db, name));
      }
      return org.apache.spark.api.python.PythonUtils.toList(tables);
    }

    Object merged(Method method, Object[] arguments, boolean inReal, String db, String suffix)
        throws Exception {
      Set names = new TreeSet();
      scala.collection.Iterator each;
      if (inReal) {
        each = ((scala.collection.Seq) method.invoke(real, arguments)).iterator();
        while (each.hasNext()) {
          Object name = each.next();
          if (!hidden.contains(db + name + suffix)) names.add(name);
        }
      }
      each = ((scala.collection.Seq) method.invoke(twin, arguments)).iterator();
      while (each.hasNext()) names.add(each.next());
      return org.apache.spark.api.python.PythonUtils.toList(new ArrayList(names));
    }
  }
}
