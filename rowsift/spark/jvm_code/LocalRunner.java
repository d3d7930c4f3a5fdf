import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.*;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.memory.*;
import org.apache.spark.rdd.*;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastMode;
import org.apache.spark.sql.execution.*;
import org.apache.spark.sql.execution.exchange.*;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Runs an outline on held rows with Spark's own operators, planned once. All rows are in one
 * partition, so nothing is shuffled, and this thread can compute it without a Spark job.
 */
public class LocalRunner extends Trees {
  /** Above the numbers of all real tasks. */
  private static final AtomicLong TASK_IDS = new AtomicLong(1L << 50);
  private static MemoryManager memory;
  private final Rewriter rewriter;
  private final Outline outline;
  private final SQLConf conf;
  private final Properties properties = new Properties();
  private final Map inputs = new HashMap();
  private final Map altered = new HashMap();
  private final int originShift;
  private final SparkPlan template;
  private RDD reusable;
  private boolean holdsResults;
  private boolean isForJob;
  private Set known = new HashSet();

  public LocalRunner(Rewriter rewriter, int plan, String settings, int originShift) {
    this.rewriter = rewriter;
    this.originShift = originShift;
    outline = rewriter.outline;
    conf = outline.session.sessionState().conf().clone();
    for (String pair : settings.split(",")) {
      conf.setConfString(pair.split("=")[0], pair.split("=")[1]);
    }
    properties.putAll(outline.session.sparkContext().getLocalProperties());
    for (Object pair : list(conf.getAllConfs())) {
      properties.put(((scala.Tuple2) pair)._1(), ((scala.Tuple2) pair)._2());
    }
    template = planned(plan);
  }

  private SparkPlan planned(final int plan) {
    final Outline own = outline;
    return (SparkPlan) SQLConf.withExistingConf(conf, new scala.runtime.AbstractFunction0() {
      public Object apply() {
        SparkPlanner planner = own.session.sessionState().planner();
        SparkPlan physical = (SparkPlan) planner.plan(new ReturnAnswer(own.plan(plan))).next();
        return QueryExecution.prepareExecutedPlan(own.session, physical);
      }
    });
  }

  /** The keys of the full run's wrong outputs, one in each line. */
  public void know(String keys) {
    known = new HashSet(Arrays.asList(keys.split("\n")));
  }

  /**
   * The plan's last two columns say whether an output is wrong, and give its key. The result has
   * the counts of all and of wrong outputs, and the numbers of the first that is wrong and known.
   * Each known key follows on a line of its own, after "!" if it is wrong, or else " ".
   */
  public String outcome(byte[] addresses, boolean asJob) throws Exception {
    load(addresses);
    // An operator that has run here has state that cannot be sent to a task.
    isForJob = asJob;
    Iterator rows = (asJob ? collected(bound(template)) : computed(ready())).iterator();
    int outputs = 0, failing = 0, width = template.output().size();
    Set seen = new LinkedHashSet();
    String value = null;
    for (; rows.hasNext(); outputs++) {
      InternalRow row = (InternalRow) rows.next();
      String key = row.getUTF8String(width - 1).toString();
      if (row.getBoolean(width - 2)) failing++;
      if (!known.contains(key)) continue;
      seen.add("\n" + (row.getBoolean(width - 2) ? "!" : " ") + key);
      if (value == null && row.getBoolean(width - 2)) value = numbersIn(row);
    }
    return outputs + " " + failing + " " + (value == null ? "" : value) + String.join("", seen);
  }

  private String numbersIn(InternalRow row) {
    List columns = list(template.output()), numbers = new ArrayList();
    for (int n = 0; n < columns.size(); n++) {
      DataType type = ((Expression) columns.get(n)).dataType();
      if (type instanceof NumericType && !row.isNullAt(n)) numbers.add(row.get(n, type));
    }
    return numbers.toString();
  }

  /** Some columns of each wrong output, as JSON numbers. */
  public String wrongNumbers(byte[] addresses, String positions) throws Exception {
    load(addresses);
    isForJob = false;
    List columns = list(template.output()), all = new ArrayList();
    for (Object each : computed(ready())) {
      InternalRow row = (InternalRow) each;
      if (!row.getBoolean(columns.size() - 2)) continue;
      List own = new ArrayList();
      for (Object position : numbers(positions)) {
        int n = ((Long) position).intValue();
        Object value = row.isNullAt(n) ? null : row.get(n, ((Expression) columns.get(n)).dataType());
        own.add(value == null ? null : Double.valueOf(value.toString()));
      }
      all.add(own);
    }
    return all.toString();
  }

  /** For the next run, one row has a donor's values in some columns. With -1, it has nulls. */
  public void alter(int node, long address, long donor, String positions) {
    Object leaf = outline.plan(node);
    List inUse = (List) rewriter.used.get(outline.origin(leaf)), changed = numbers(positions);
    InternalRow own = (InternalRow) rewriter.held.get(Long.valueOf(address));
    InternalRow other = (InternalRow) rewriter.held.get(Long.valueOf(donor));
    Object[] values = new Object[inUse.size() + 1];
    values[0] = Long.valueOf(address);
    for (int n = 0; n < inUse.size(); n++) {
      Expression column = (Expression) output(leaf).get(((Long) inUse.get(n)).intValue());
      InternalRow from = changed.contains(inUse.get(n)) ? other : own;
      if (from != null && !from.isNullAt(n + 1)) values[n + 1] = from.get(n + 1, column.dataType());
    }
    altered.put(values[0], new GenericInternalRow(values));
  }

  private void load(byte[] addresses) {
    Map rows = new HashMap();
    for (Object origin : rewriter.used.keySet()) rows.put(origin, new ArrayList());
    LongBuffer each = ByteBuffer.wrap(addresses).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    while (each.hasRemaining()) {
      long address = each.get();
      List own = (List) rows.get(Long.valueOf(address >> originShift));
      Object row = altered.remove(Long.valueOf(address));
      if (row == null) row = rewriter.held.get(Long.valueOf(address));
      if (own != null && row != null) own.add(row);
    }
    for (Object origin : rows.keySet()) {
      Partition only = rowsOf(origin).partitions()[0];
      ((ParallelCollectionPartition) only).values_$eq(seq((List) rows.get(origin)));
    }
  }

  private RDD rowsOf(Object origin) {
    if (!inputs.containsKey(origin)) inputs.put(origin, parallelized(new ArrayList()));
    return (RDD) inputs.get(origin);
  }

  private RDD parallelized(List rows) {
    return context().parallelize(rows, 1).rdd();
  }

  private JavaSparkContext context() {
    return new JavaSparkContext(outline.session.sparkContext());
  }

  /** A broadcast that is made already. Spark's own would take a job in every probe. */
  public static class Held extends BroadcastExchangeExec {
    private final Broadcast rows;

    public Held(BroadcastMode mode, SparkPlan child, Broadcast rows) {
      super(mode, child);
      this.rows = rows;
    }

    public void doPrepare() {}

    public Broadcast doExecuteBroadcast() {
      return rows;
    }
  }

  /** A plan that holds no result of a subquery or a broadcast serves every probe. */
  private RDD ready() throws Exception {
    if (reusable != null) return reusable;
    RDD rows = bound(template).execute();
    if (!holdsResults) reusable = rows;
    return rows;
  }

  private SparkPlan bound(SparkPlan node) throws Exception {
    Long origin = outline.origin(node);
    if (origin != null) {
      List all = list(node.output());
      List columns = listOf(alias(literal(Long.valueOf(0)), "address").toAttribute());
      for (Object n : (List) rewriter.used.get(origin)) columns.add(all.get(((Long) n).intValue()));
      Object scan = with(with(node, "output", seq(columns)), "rdd", rowsOf(origin));
      columns.remove(0);
      return new ProjectExec(seq(columns), (SparkPlan) scan);
    }
    List below = new ArrayList();
    for (Object child : children(node)) below.add(bound((SparkPlan) child));
    if (node instanceof ShuffleExchangeExec) return (SparkPlan) below.get(0);
    if (node instanceof BroadcastExchangeExec) {
      holdsResults = true;
      SparkPlan child = (SparkPlan) below.get(0);
      BroadcastMode mode = ((BroadcastExchangeExec) node).mode();
      InternalRow[] rows = (InternalRow[]) computed(child.execute()).toArray(new InternalRow[0]);
      Object[] table = {child.output(), isForJob ? seq(Arrays.asList(rows)) : none()};
      SparkPlan scan = (SparkPlan) made(LocalTableScanExec.class, table);
      if (isForJob) return (SparkPlan) with(node, "child", scan);
      return new Held(mode, scan, context().broadcast(mode.transform(rows)));
    }
    SparkPlan changed = (SparkPlan) (below.isEmpty() ? node : over(node, below));
    if (!node.subqueries().isEmpty()) changed = withSubqueryResults(changed);
    return below.size() == 1 || changed.execute().getNumPartitions() == 1
        ? changed
        : new CoalesceExec(1, changed);
  }

  private SparkPlan withSubqueryResults(SparkPlan node) {
    holdsResults = true;
    return (SparkPlan) node.transformExpressions(new Rule() {
      public Object rewritten(Object expression) {
        if (!(expression instanceof ScalarSubquery)) return null;
        return valueOf((ScalarSubquery) expression);
      }
    }.partial());
  }

  public Object valueOf(ScalarSubquery subquery) {
    try {
      List rows = computed(bound((SparkPlan) children(subquery.plan()).get(0)).execute());
      if (rows.size() > 1) throw tooManyRows(subquery.origin().getQueryContext());
      InternalRow only = rows.isEmpty() ? null : (InternalRow) rows.get(0);
      Object value = only == null ? null : only.get(0, subquery.dataType());
      return new Literal(value, subquery.dataType());
    } catch (Throwable error) {
      org.apache.spark.unsafe.Platform.throwException(error);
      return null;
    }
  }

  /** Spark's own error. The name of the method that makes it differs between versions. */
  private static Throwable tooManyRows(Object[] places) throws Exception {
    Object[] place = {places.length == 0 ? null : places[0]};
    Class errors = org.apache.spark.sql.errors.QueryExecutionErrors.class;
    for (java.lang.reflect.Method method : errors.getMethods()) {
      if (method.getName().matches("multipleRow(Scalar)?SubqueryError")) {
        return (Throwable) method.invoke(null, place);
      }
    }
    throw new NoSuchMethodError("multipleRowScalarSubqueryError");
  }

  private List collected(SparkPlan plan) {
    SparkContext context = outline.session.sparkContext();
    Properties earlier = context.getLocalProperties();
    Properties during = new Properties();
    during.putAll(properties);
    during.putAll(earlier);
    context.setLocalProperties(during);
    try {
      return Arrays.asList(plan.executeCollect());
    } finally {
      context.setLocalProperties(earlier);
    }
  }

  private List computed(RDD rdd) throws Exception {
    TaskContextImpl task = TaskContext$.MODULE$.empty();
    long id = TASK_IDS.incrementAndGet();
    TaskMemoryManager pages = new TaskMemoryManager(memory(), id);
    tellBlockManager("registerTask", void.class, id);
    set(task, "taskAttemptId", Long.valueOf(id));
    set(task, "taskMemoryManager", pages);
    set(task, "localProperties", properties);
    TaskContext$.MODULE$.setTaskContext(task);
    List rows = new ArrayList();
    try {
      for (Partition partition : rdd.partitions()) {
        scala.collection.Iterator each = rdd.iterator(partition, task);
        while (each.hasNext()) rows.add(((InternalRow) each.next()).copy());
      }
      return rows;
    } finally {
      try {
        task.markTaskCompleted(Option.empty());
      } finally {
        TaskContext$.MODULE$.unset();
        tellBlockManager("releaseAllLocksForTask", Seq.class, id);
        pages.cleanUpAllAllocatedMemory();
      }
    }
  }

  /** By handles: listing these classes' methods, as Janino would, needs classes that are absent. */
  private static void tellBlockManager(String name, Class result, long task) throws Exception {
    Class env = Class.forName("org.apache.spark.SparkEnv");
    Class manager = Class.forName("org.apache.spark.storage.BlockManager");
    MethodHandles.Lookup lookup = MethodHandles.publicLookup();
    try {
      Object own = lookup.findStatic(env, "get", MethodType.methodType(env)).invokeWithArguments();
      own = lookup.findVirtual(env, "blockManager", MethodType.methodType(manager))
          .invokeWithArguments(listOf(own));
      lookup.findVirtual(manager, name, MethodType.methodType(result, long.class))
          .bindTo(own).invokeWithArguments(listOf(Long.valueOf(task)));
    } catch (Throwable error) {
      throw new IllegalStateException(error);
    }
  }

  /** With small pages: clearing one of Spark's own would take longer than a probe. */
  private static synchronized MemoryManager memory() {
    SparkConf small = new SparkConf(false).set("spark.buffer.pageSize", "256k");
    if (memory == null) memory = UnifiedMemoryManager.apply(small, 1);
    return memory;
  }

  private static void set(Object owner, String name, Object value) throws Exception {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    field.set(owner, value);
  }
}
