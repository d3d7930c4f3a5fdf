import java.util.*;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.plans.LeftExistence;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.types.*;

/**
 * A query's optimised plan, with an empty placeholder for each input. The optimiser has by then
 * turned subqueries and set operations into joins and aggregates, and pruned the columns.
 * Python names a plan by its place in `plans`, and a column by its id.
 */
public class Outline extends Trees {
  /** The source of whatever is computed from several rows. */
  private static final long SEVERAL_ROWS = -1;
  private static final String COMMUTATIVE = "Average|Count.*|Max|Min|Stddev.*|Sum|Variance.*";
  public final SparkSession session;
  public final List plans = new ArrayList();
  public final Map expressions = new HashMap();
  private final Map placeholders = new HashMap();
  private final Map origins = new IdentityHashMap();
  private final String description;
  private long lastNumbered = SEVERAL_ROWS;

  public Outline(SparkSession session, LogicalPlan analyzed, final String mark) throws Exception {
    this.session = session;
    Object emptied = analyzed.transformDownWithSubqueries(new Rule() {
      public Object rewritten(Object node) {
        Long origin = marked(node, mark);
        return origin == null ? null : placeholder(origin, node);
      }
    }.partial());
    Map root = described(execution((LogicalPlan) emptied).optimizedPlan());
    description = new com.fasterxml.jackson.databind.ObjectMapper().writeValueAsString(root);
  }

  public String description() {
    return description;
  }

  public QueryExecution execution(LogicalPlan resolved) {
    resolved.setAnalyzed();
    return session.sessionState().executePlan(resolved, CommandExecutionMode.SKIP());
  }

  public int add(Object plan) {
    plans.add(plan);
    return plans.size() - 1;
  }

  public LogicalPlan plan(Object number) {
    return (LogicalPlan) plans.get(((Number) number).intValue());
  }

  public List columns(String ids) {
    List columns = new ArrayList();
    for (Object id : numbers(ids)) columns.add(expressions.get(id));
    return columns;
  }

  /** Gives an expression a negative id, by which it serves as a column. */
  public Long numbered(Object expression) {
    Long id = Long.valueOf(--lastNumbered);
    expressions.put(id, expression);
    return id;
  }

  /** Which input a logical or physical leaf stands for, or null. */
  public Long origin(Object node) {
    return (Long) origins.get(field(node, "rdd"));
  }

  public Object placeholder(Long origin, Object input) {
    if (!placeholders.containsKey(origin)) {
      RDD rows = new JavaSparkContext(session.sparkContext()).parallelize(new ArrayList(), 1).rdd();
      origins.put(rows, origin);
      placeholders.put(
          origin, session.internalCreateDataFrame(rows, new StructType(), false).logicalPlan());
    }
    return with(placeholders.get(origin), "output", seq(output(input)));
  }

  private Map described(LogicalPlan node) {
    Map about = new HashMap();
    about.put("number", Integer.valueOf(add(node)));
    about.put("kind", node.nodeName());
    about.put("origin", origin(node));
    about.put("digest", Integer.valueOf(children(node).isEmpty() ? 0 : node.semanticHash()));
    about.put("reads", ids(list(node.references().toSeq())));
    about.put("join", node instanceof Join ? ((Join) node).joinType().toString() : "");
    about.put("children", allDescribed(children(node)));
    about.put("subqueries", allDescribed(list(node.subqueries())));
    List output = new ArrayList();
    for (Object column : output(node)) {
      expressions.put(id(column), ((Attribute) column).withNullability(true));
      output.add(new Object[] {id(column), category(column)});
    }
    about.put("output", output);
    about.put("made", new ArrayList());
    about.put("copies", new ArrayList());
    about.put("arguments", new ArrayList());
    addComputed(node, about);
    about.put("keys", keys(node));
    about.put("equal", node instanceof Join ? equalColumns((Join) node) : new ArrayList());
    about.put("equalOrNull", node instanceof Join ? equalOrNull((Join) node) : new ArrayList());
    Object grouping = field(node, "groupingAttributes");
    about.put("groupedBy", grouping == null ? null : ids(list(grouping)));
    about.put("heedsOrder", Boolean.valueOf(heedsOrder(node)));
    return about;
  }

  private List allDescribed(List nodes) {
    List all = new ArrayList();
    for (Object node : nodes) all.add(described((LogicalPlan) node));
    return all;
  }

  private String category(Object value) {
    DataType type = ((Expression) value).dataType();
    if (type instanceof DoubleType || type instanceof FloatType) return "float";
    if (type instanceof NumericType) return "number";
    if (type instanceof DatetimeType) return "time";
    return RowOrdering.isOrderable(type) ? "comparable" : "other";
  }

  /** What each new column is made from, and whether it is a mere copy. */
  private void addComputed(LogicalPlan node, Map about) {
    if (node instanceof Expand) {
      List columns = output(node);
      for (int n = 0; n < columns.size(); n++) {
        Set values = new HashSet();
        for (Object row : list(((Expand) node).projections())) {
          Object value = ((scala.collection.Seq) row).apply(n);
          if (!(value instanceof Literal) || ((Literal) value).value() != null) values.add(value);
        }
        for (Object value : values) addMade(id(columns.get(n)), value, values.size() == 1, about);
      }
    } else if (field(node, "udfs") != null) {
      List results = list(field(node, "resultAttrs"));
      List calls = list(field(node, "udfs"));
      for (int n = 0; n < calls.size(); n++) {
        addMade(id(results.get(n)), calls.get(n), false, about);
      }
    } else {
      for (Object each : list(node.expressions())) {
        if (each instanceof Alias) addMade(id(each), ((Alias) each).child(), true, about);
      }
    }
  }

  private void addMade(Long column, Object value, boolean mayCopy, Map about) {
    List sources = new ArrayList();
    addSources(value, sources, about);
    ((List) about.get("made")).add(new Object[] {column, sources});
    if (mayCopy && value instanceof Attribute) {
      ((List) about.get("copies")).add(new Object[] {column, id(value)});
    }
  }

  /** A number that goes into an aggregate function gets an id of its own. */
  private void addSources(Object value, List sources, Map about) {
    if (value instanceof AggregateExpression || value instanceof WindowExpression) {
      sources.add(Long.valueOf(SEVERAL_ROWS));
    }
    if (value instanceof Attribute) sources.add(id(value));
    if (value instanceof SubqueryExpression) {
      sources.addAll(ids(output(((SubqueryExpression) value).plan())));
    }
    if (value instanceof AggregateExpression) {
      AggregateExpression call = (AggregateExpression) value;
      boolean countsFilled = call.aggregateFunction() instanceof Count && !call.isDistinct();
      for (Object each : children(call.aggregateFunction())) {
        Expression argument = (Expression) each;
        boolean isNumber = category(argument).matches("float|number");
        if (!argument.foldable() && (isNumber || countsFilled && argument.nullable())) {
          Long id = numbered(isNumber ? argument : oneIfNull(argument));
          ((List) about.get("arguments")).add(id);
          sources.add(id);
        }
      }
    }
    // A window's partition only names the group, as an aggregate's key does.
    boolean isWindow = value instanceof WindowSpecDefinition;
    List parts = isWindow ? list(((WindowSpecDefinition) value).orderSpec()) : children(value);
    for (Object part : parts) addSources(part, sources, about);
  }

  /** All that a count reads of a value. */
  private static Expression oneIfNull(Expression value) {
    return new Cast(new IsNull(value), DataTypes.IntegerType, scala.Option.empty());
  }

  private boolean heedsOrder(Object tree) {
    boolean isAggregate = tree instanceof AggregateExpression;
    Object function = isAggregate ? ((AggregateExpression) tree).aggregateFunction() : null;
    if (isAggregate) return !function.getClass().getSimpleName().matches(COMMUTATIVE);
    if (tree instanceof WindowExpression) return true;
    boolean isPlan = tree instanceof LogicalPlan;
    for (Object part : isPlan ? list(((LogicalPlan) tree).expressions()) : children(tree)) {
      if (heedsOrder(part)) return true;
    }
    return false;
  }

  /** The columns that a condition holds equal, each pair with that of the left side first. */
  private void addEqual(Object test, List left, List keys) {
    List parts = children(test);
    if (test instanceof And) for (Object part : parts) addEqual(part, left, keys);
    if (!(test instanceof EqualTo || test instanceof EqualNullSafe)) return;
    if (!(parts.get(0) instanceof Attribute && parts.get(1) instanceof Attribute)) return;
    Long one = id(parts.get(0)), other = id(parts.get(1));
    if (left.contains(one) == left.contains(other)) return;
    keys.add(left.contains(one) ? new Object[] {one, other} : new Object[] {other, one});
  }

  private List equalColumns(Join join) {
    List pairs = new ArrayList(), left = ids(output(join.left()));
    for (Object test : list(join.expressions())) addEqual(test, left, pairs);
    return pairs;
  }

  /** The same for NOT IN, whose condition is `a = b OR isnull(a = b)`. */
  private List equalOrNull(Join join) {
    List pairs = new ArrayList(), left = ids(output(join.left()));
    for (Object test : list(join.expressions())) {
      List parts = children(test);
      if (test instanceof Or && parts.get(1) instanceof IsNull) addEqual(parts.get(0), left, pairs);
    }
    return pairs;
  }

  /** For each column that brings rows together: its id in the results, and in the rows. */
  private List keys(LogicalPlan node) {
    List keys = new ArrayList();
    if (node instanceof Join && LeftExistence.unapply(((Join) node).joinType()).isDefined()) {
      keys.addAll(equalColumns((Join) node));
    }
    for (String name : new String[] {"groupingExpressions", "partitionSpec"}) {
      for (Object key : field(node, name) == null ? new ArrayList() : list(field(node, name))) {
        if (key instanceof Attribute) keys.add(new Object[] {id(key), id(key)});
      }
    }
    // A user's function makes the results, and most keep the keys under their names.
    Object grouping = field(node, "groupingAttributes");
    for (Object key : grouping == null ? new ArrayList() : list(grouping)) {
      for (Object column : output(node)) {
        DataType given = comparedAs(((Expression) column).dataType());
        boolean isAlike = given.equals(comparedAs(((Expression) key).dataType()));
        if (isAlike && name(column).equals(name(key))) keys.add(new Object[] {id(column), id(key)});
      }
    }
    return keys;
  }
}
