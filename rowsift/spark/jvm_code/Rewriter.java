import java.util.*;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.plans.*;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.*;
import scala.Option;

/**
 * Rewrites an outline so that rows carry slots, and runs the result on the real inputs.
 * A slot is a struct: an input row after its address, or the key of a group.
 */
public class Rewriter extends Trees {
  public static final String SLOT = "rowsift_slot_";
  public final Outline outline;
  /** The input rows that have reached the driver, by address. */
  public final Map held = new HashMap();
  /** The ids of the inputs' address columns. */
  private final Set addressIds = new HashSet();
  /** By input: the positions of the columns in use. */
  public final Map used = new HashMap();
  private final Map plain = new HashMap();
  private final List values = new ArrayList();
  private final Map codesByType = new HashMap();

  public Rewriter(Outline outline) {
    this.outline = outline;
  }

  public void use(long origin, String positions) {
    used.put(Long.valueOf(origin), numbers(positions));
  }

  /** The rows that an input's placeholders stand for from now on. */
  public void bind(long origin, Dataset rows) {
    plain.put(Long.valueOf(origin), rows.queryExecution().analyzed());
  }

  /** An input with its rows in a slot. `addressed` has the address as its last column. */
  public int input(int node, Dataset addressed, int slot) {
    LogicalPlan leaf = outline.plan(node), rows = addressed.queryExecution().analyzed();
    List real = output(rows), carried = listOf(real.get(real.size() - 1));
    for (Object position : (List) used.get(outline.origin(leaf))) {
      carried.add(real.get(((Long) position).intValue()));
    }
    addressIds.addAll(ids(listOf(carried.get(0))));
    List columns = inPlaceOf(leaf, rows);
    columns.add(alias(struct(carried), SLOT + slot));
    return outline.add(project(columns, rows));
  }

  /** A plan, with each result's key in a slot. */
  public int keyed(int node, String keys, int slot) {
    LogicalPlan plan = outline.plan(node);
    Alias key = alias(struct(outline.columns(keys)), SLOT + slot);
    if (ids(output(plan)).containsAll(numbers(keys)) || !(plan instanceof Aggregate)) {
      return outline.add(withColumn(plan, key));
    }
    List results = list(((Aggregate) plan).aggregateExpressions());
    results.add(key);
    return outline.add(with(plan, "aggregateExpressions", seq(results)));
  }

  /** An operator over new children, whose slots it hands on. */
  public int carrying(int node, String children) {
    LogicalPlan plan = outline.plan(node);
    List below = new ArrayList();
    for (Object child : numbers(children)) below.add(outline.plan(child));
    if (plan instanceof Join) return outline.add(join((Join) plan, below));
    if (plan instanceof Union) return outline.add(union(plan, below));
    List slots = slots(below.get(0)), columns = output(plan);
    columns.addAll(slots);
    if (plan instanceof Project) {
      columns = list(((Project) plan).projectList());
      columns.addAll(slots);
      return outline.add(project(columns, below.get(0)));
    }
    Object changed = over(plan, below);
    if (plan instanceof Generate) changed = with(changed, "unrequiredChildIndex", none());
    if (plan instanceof Expand) {
      List rows = new ArrayList();
      for (Object row : list(((Expand) plan).projections())) {
        List longer = list(row);
        longer.addAll(slots);
        rows.add(seq(longer));
      }
      changed = new Expand(seq(rows), seq(columns), (LogicalPlan) below.get(0));
    }
    return outline.add(changed);
  }

  public static List slots(Object plan) {
    List slots = new ArrayList();
    for (Object column : output(plan)) if (name(column).startsWith(SLOT)) slots.add(column);
    return slots;
  }

  /** A join that only tests for partners gives them too, and those that an anti join heeds. */
  private Object join(Join join, List sides) {
    Object joined = over(join, sides);
    JoinType type = join.joinType();
    if (slots(sides.get(1)).isEmpty() || !LeftExistence.unapply(type).isDefined()) return joined;
    List columns = output(sides.get(0));
    if (type instanceof ExistenceJoin) {
      Alias marker = alias(literal(Boolean.TRUE), "found");
      sides.set(1, withColumn(sides.get(1), marker));
      Expression found = new IsNotNull(marker.toAttribute().withNullability(true));
      columns.add(aliasAs(found, ((ExistenceJoin) type).exists()));
    }
    Object kind = JoinType.apply(type.toString().equals("LeftSemi") ? "inner" : "leftouter");
    joined = with(over(join, sides), "joinType", kind);
    for (Object slot : slots(sides.get(1))) columns.add(((Attribute) slot).withNullability(true));
    return project(columns, joined);
  }

  private Object union(LogicalPlan union, List parts) {
    List padded = new ArrayList(), originals = children(union);
    for (int n = 0; n < parts.size(); n++) {
      List columns = output(originals.get(n));
      for (int other = 0; other < parts.size(); other++) {
        for (Object slot : slots(parts.get(other))) {
          Object absent = new Literal(null, ((Expression) slot).dataType());
          columns.add(other == n ? slot : alias(absent, name(slot)));
        }
      }
      padded.add(project(columns, parts.get(n)));
    }
    return over(union, padded);
  }

  /** The rows whose column has one of these values, given by their codes. 0 is null. */
  public int where(int plan, long column, String codes) {
    Expression tested = null;
    for (Object each : output(outline.plan(plan))) {
      if (id(each).longValue() == column) tested = (Expression) each;
    }
    return outline.add(new Filter(among(tested, codes), outline.plan(plan)));
  }

  /** The same test, at the input that has the column. */
  public int whereRead(int plan, long column, String codes) {
    Object test = among((Expression) outline.expressions.get(Long.valueOf(column)), codes);
    return outline.add(filteredFirst(outline.plan(plan), Long.valueOf(column), test));
  }

  private Object filteredFirst(Object plan, Long column, Object test) {
    List below = children(plan);
    boolean isFirst = ids(output(plan)).contains(column);
    for (int n = 0; n < below.size(); n++) {
      List columns = ids(output(below.get(n)));
      if (!Collections.disjoint(columns, addressIds)) continue; // It would renumber the rows.
      isFirst &= !columns.contains(column);
      below.set(n, filteredFirst(below.get(n), column, test));
    }
    if (isFirst) return new Filter((Expression) test, (LogicalPlan) plan);
    return below.isEmpty() ? plan : over(plan, below);
  }

  /** The id of a test that each column has one of its codes. Semicolons part those of two. */
  public long matching(String columns, String codes) {
    Expression test = literal(Boolean.TRUE);
    List tested = outline.columns(columns);
    for (int n = 0; n < tested.size(); n++) {
      test = new And(test, among((Expression) tested.get(n), codes.split(";")[n]));
    }
    return outline.numbered(test).longValue();
  }

  private Expression among(Expression tested, String codes) {
    List literals = new ArrayList(), numbers = numbers(codes);
    for (Object code : numbers) {
      int place = ((Long) code).intValue() - 1;
      if (place < 0) continue;
      Expression value = new Literal(values.get(place), comparedAs(tested.dataType()));
      literals.add(new Cast(value, tested.dataType(), Option.empty()));
    }
    if (literals.isEmpty()) return new IsNull(tested);
    Expression test = new In(tested, seq(literals));
    return literals.size() < numbers.size() ? (Expression) new Or(test, new IsNull(tested)) : test;
  }

  /** A plan that raises an error once a task has given more than so many rows. */
  public int atMost(int plan, long rows) {
    Expression inTask = literal(Long.valueOf((1L << 33) - 1));
    Expression number = new BitwiseAnd(new MonotonicallyIncreasingID(), inTask);
    Expression raises = new IsNull(new RaiseError(literal("rowsift traces these rows in another way")));
    Expression test = new Or(new LessThan(number, literal(Long.valueOf(rows))), raises);
    return outline.add(new Filter(test, outline.plan(plan)));
  }

  /** The rows whose columns hash to a number with these lowest bits. */
  public int hashedTo(int plan, String columns, int bits, long value) {
    Expression hash = new XxHash64(seq(outline.columns(columns)), 42L);
    Expression low = new BitwiseAnd(hash, literal(Long.valueOf((1L << bits) - 1)));
    Expression test = new EqualTo(low, literal(Long.valueOf(value)));
    return outline.add(new Filter(test, outline.plan(plan)));
  }

  /** The codes of the structs in the array that is a frame's one value. It takes no Spark job. */
  public String codes(Dataset frame) {
    ArrayData rows = frame.queryExecution().executedPlan().executeCollect()[0].getArray(0);
    ArrayType array = (ArrayType) frame.schema().fields()[0].dataType();
    StructType type = (StructType) array.elementType();
    List all = new ArrayList();
    for (int n = 0; n < rows.numElements(); n++) {
      all.add(codes(rows.getStruct(n, type.size()), type));
    }
    return all.toString();
  }

  /** The code of a column that an operator makes of a literal, or else -1. */
  public int constant(int node, long column) {
    for (Object each : list(outline.plan(node).expressions())) {
      boolean isIt = each instanceof Alias && id(each).longValue() == column;
      if (!isIt || !(((Alias) each).child() instanceof Literal)) continue;
      Literal value = (Literal) ((Alias) each).child();
      InternalRow row = new GenericInternalRow(new Object[] {value.value()});
      return ((Integer) code(row, 0, value.dataType())).intValue();
    }
    return -1;
  }

  private List codes(InternalRow row, StructType type) {
    List codes = new ArrayList();
    for (int n = 0; n < type.size(); n++) codes.add(code(row, n, type.fields()[n].dataType()));
    return codes;
  }

  /** Equal values have one code, so Python compares keys of any type without translating them. */
  private Object code(InternalRow row, int place, DataType kind) {
    if (row.isNullAt(place) || !RowOrdering.isOrderable(kind)) return Integer.valueOf(0);
    Object value = row.get(place, kind);
    if (kind instanceof IntegralType) value = Long.valueOf(((Number) value).longValue());
    kind = comparedAs(kind);
    Map known = (Map) codesByType.get(kind.catalogString());
    if (known == null) {
      known = new TreeMap((Comparator) TypeUtils.getInterpretedOrdering(kind));
      codesByType.put(kind.catalogString(), known);
    }
    if (!known.containsKey(value)) {
      values.add(InternalRow.copyValue(value));
      known.put(values.get(values.size() - 1), Integer.valueOf(values.size()));
    }
    return known.get(value);
  }

  /**
   * Up to `limit` rows as JSON, each as [codes of `columns`, `measures`, addresses, keys].
   * Those without the slots `lastWith` go first, then those that pass the tests `firstIf`, and
   * then, `bySize`, those with the greatest measures. The tests' results follow the measures.
   * The input rows are held.
   */
  public String collect(
      int number, String columns, String measures, String inputs, String groups, String lastWith,
      String firstIf, int limit, boolean bySize) {
    LogicalPlan plan = outline.plan(number);
    List wanted = listOf(alias(struct(outline.columns(columns)), "columns"));
    List sizes = new ArrayList(), tests = new ArrayList();
    for (Object measure : outline.columns(measures + "," + firstIf)) {
      Expression cast = new Cast((Expression) measure, DataTypes.DoubleType, Option.empty());
      Alias value = alias(new TryEval(cast), "measure");
      wanted.add(value);
      if (sizes.size() < numbers(measures).size()) sizes.add(new Abs(value.toAttribute(), false));
      else tests.add(descending(value.toAttribute()));
    }
    int firstInput = wanted.size(), firstGroup = firstInput + numbers(inputs).size();
    for (Object slot : numbers(inputs + "," + groups)) {
      for (Object each : slots(plan)) if (name(each).equals(SLOT + slot)) wanted.add(each);
    }
    LogicalPlan rows = project(wanted, plan);
    List order = new ArrayList();
    for (Object slot : numbers(lastWith)) {
      for (Object each : slots(plan)) {
        if (name(each).equals(SLOT + slot)) order.add(descending(new IsNull((Expression) each)));
      }
    }
    order.addAll(tests);
    if (bySize && !sizes.isEmpty()) {
      order.add(descending(sizes.size() == 1 ? sizes.get(0) : new Greatest(seq(sizes))));
    }
    if (!order.isEmpty()) {
      rows = (LogicalPlan) made(Sort.class, new Object[] {seq(order), Boolean.TRUE, rows});
    }
    StructField[] fields = rows.schema().fields();
    List all = new ArrayList();
    Expression most = literal(Integer.valueOf(limit));
    for (InternalRow row : run(new GlobalLimit(most, new LocalLimit(most, rows)))) {
      List numbers = new ArrayList(), addresses = new ArrayList(), keys = new ArrayList();
      for (int n = 1; n < fields.length; n++) {
        List part = n < firstInput ? numbers : n < firstGroup ? addresses : keys;
        Object value = row.isNullAt(n) ? null : row.get(n, fields[n].dataType());
        if (value != null && part == keys) {
          value = codes((InternalRow) value, (StructType) fields[n].dataType());
        } else if (value != null && part == addresses) {
          value = hold((InternalRow) value);
        }
        part.add(value);
      }
      StructType named = (StructType) fields[0].dataType();
      List codes = codes(row.getStruct(0, named.size()), named);
      all.add(Arrays.asList(new Object[] {codes, numbers, addresses, keys}));
    }
    return all.toString();
  }

  private static Object descending(Object value) {
    return new SortOrder((Expression) value, Descending$.MODULE$, NullsLast$.MODULE$, none());
  }

  private Long hold(InternalRow row) {
    Long address = Long.valueOf(row.getLong(0));
    if (!held.containsKey(address)) held.put(address, row.copy());
    return address;
  }

  private InternalRow[] run(LogicalPlan plan) {
    final QueryExecution execution = outline.execution(bound(plan));
    scala.Function0 collect = new scala.runtime.AbstractFunction0() {
      public Object apply() {
        return execution.executedPlan().executeCollect();
      }
    };
    return (InternalRow[]) SQLExecution.withSQLConfPropagated(outline.session, collect);
  }

  public Dataset frame(int plan) {
    LogicalPlan real = bound(outline.plan(plan));
    real.setAnalyzed();
    return Dataset.ofRows(outline.session, real);
  }

  private LogicalPlan bound(LogicalPlan plan) {
    return (LogicalPlan) plan.transformUpWithSubqueries(new Rule() {
      public Object rewritten(Object node) {
        Object rows = plain.get(outline.origin(node));
        return rows == null ? null : project(inPlaceOf(node, rows), rows);
      }
    }.partial());
  }

  public static List inPlaceOf(Object leaf, Object rows) {
    List columns = output(leaf), real = output(rows);
    for (int n = 0; n < columns.size(); n++) columns.set(n, aliasAs(real.get(n), columns.get(n)));
    return columns;
  }

  /** The codes of a held row's columns in use, or "" if one of them cannot be compared. */
  public String contentOf(int node, long address) {
    LogicalPlan leaf = outline.plan(node);
    InternalRow row = (InternalRow) held.get(Long.valueOf(address));
    List columns = output(leaf), codes = new ArrayList();
    for (Object position : (List) used.get(outline.origin(leaf))) {
      DataType type = ((Expression) columns.get(((Long) position).intValue())).dataType();
      if (!RowOrdering.isOrderable(type)) return "";
      codes.add(code(row, codes.size() + 1, type));
    }
    return codes.toString();
  }

  /** For each of these held rows of a leaf, the values of some columns as JSON numbers. */
  public String numbersOf(int node, String addresses, String positions) {
    LogicalPlan leaf = outline.plan(node);
    List inUse = (List) used.get(outline.origin(leaf));
    List columns = output(leaf), all = new ArrayList();
    for (Object address : numbers(addresses)) {
      List row = new ArrayList();
      for (Object position : numbers(positions)) {
        DataType type = ((Expression) columns.get(((Long) position).intValue())).dataType();
        Object value = ((InternalRow) held.get(address)).get(inUse.indexOf(position) + 1, type);
        row.add(value == null ? null : Double.valueOf(value.toString()));
      }
      all.add(row);
    }
    return all.toString();
  }
}
