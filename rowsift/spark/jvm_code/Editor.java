import java.util.*;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.*;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.catalyst.trees.*;
import org.apache.spark.sql.types.*;
import scala.Option;

/**
 * Builds analysed plans from parts of others. New expressions are written in SQL, with `_0`, `_1`
 * and so on for existing ones. Any column may be null here, since joins become outer joins.
 */
public class Editor extends Trees {
  private final SparkSession session;
  private final Tolerant tolerant;
  private final Map templates = new HashMap();

  public Editor(SparkSession session, String udfWrapper) {
    this.session = session;
    this.tolerant = new Tolerant(null, udfWrapper);
  }

  public String description(Expression value) throws Exception {
    Map about = new HashMap();
    about.put("kind", value.nodeName());
    about.put("reads", ids(list(value.references().toSeq())));
    about.put("id", value instanceof NamedExpression ? id(value) : null);
    about.put("name", value instanceof NamedExpression ? name(value) : null);
    about.put("type", value.dataType().catalogString());
    about.put("is_text", Boolean.valueOf(value.dataType() instanceof StringType));
    about.put("is_number", Boolean.valueOf(value.dataType() instanceof NumericType));
    about.put("is_random", Boolean.valueOf(!value.deterministic()));
    about.put("has_subquery", Boolean.valueOf(value.containsPattern(TreePattern.PLAN_EXPRESSION())));
    about.put("aggregates", Boolean.valueOf(value.containsPattern(TreePattern.AGGREGATE_EXPRESSION())));
    return new com.fasterxml.jackson.databind.ObjectMapper().writeValueAsString(about);
  }

  /** As JSON: the SQL text that it was parsed from with its place there, or null; and its own. */
  public String source(Expression value) throws Exception {
    Origin origin = value.origin();
    Object[] span = null;
    if (origin.sqlText().isDefined() && origin.startIndex().isDefined()
        && origin.stopIndex().isDefined()) {
      span = new Object[] {origin.sqlText().get(), origin.startIndex().get(), origin.stopIndex().get()};
    }
    Object plain = value.transformUp(new Rule() {
      public Object rewritten(Object part) {
        if (part instanceof Attribute) return new PrettyAttribute(name(part), DataTypes.NullType);
        if (!(part instanceof Cast)) return null;
        boolean isWritten = ((Cast) part).getTagValue(Cast$.MODULE$.USER_SPECIFIED_CAST()).isDefined();
        return isWritten ? null : children(part).get(0);
      }
    }.partial());
    String text;
    try {
      text = ((Expression) plain).sql();
    } catch (Exception untyped) {
      text = value.sql();
    }
    return new com.fasterxml.jackson.databind.ObjectMapper().writeValueAsString(new Object[] {span, text});
  }

  /** The expressions in a field of a node, be it one, an option or a sequence. */
  public Object[] parts(Object node, String name) {
    Object value = name.equals("children") ? ((TreeNode) node).children()
        : name.equals("output") ? ((LogicalPlan) node).output()
        : name.equals("references") ? ((Expression) node).references().toSeq() : field(node, name);
    if (value instanceof Option) value = ((Option) value).toList();
    if (!(value instanceof scala.collection.Seq)) return new Object[] {value};
    List all = new ArrayList();
    for (Object each : list(value)) {
      if (each instanceof scala.collection.Seq) all.addAll(list(each));
      else all.add(each);
    }
    return all.toArray();
  }

  public String text(Object node, String name) {
    return String.valueOf(field(node, name));
  }

  public Object sql(String template, List values) throws Exception {
    String key = template;
    for (Object value : values) key += "\n" + ((Expression) value).dataType().json();
    if (!templates.containsKey(key)) {
      List blanks = new ArrayList();
      for (Object value : values) blanks.add(column(alias(new Literal(null, ((Expression) value).dataType()), "blank")));
      LogicalPlan plan = analysed(blanks, listOf(alias(parsed(template, blanks), "value")));
      List made = list(field(plan, plan instanceof Project ? "projectList" : "aggregateExpressions"));
      templates.put(key, new Object[] {children(made.get(0)).get(0), blanks});
    }
    Object[] known = (Object[]) templates.get(key);
    Object filled = replaced((Expression) known[0], (List) known[1], values);
    return ((Expression) filled).transformUp(new Rule() {
      public Object rewritten(Object part) {
        boolean isCall = part instanceof AggregateExpression;
        return isCall ? with(part, "resultId", NamedExpression$.MODULE$.newExprId()) : null;
      }
    }.partial());
  }

  /** The plan with one more column, which takes an operator of its own: a window or a generator. */
  public Object extended(final LogicalPlan plan, String template, List values) throws Exception {
    List columns = new ArrayList();
    for (Object each : output(plan)) columns.add(column(each));
    List results = new ArrayList(columns);
    results.add(alias(parsed(template, values), "rowsift"));
    return analysed(columns, results).transformUp(new Rule() {
      public Object rewritten(Object node) {
        return node instanceof LocalRelation ? plan : null;
      }
    }.partial());
  }

  private LogicalPlan analysed(List columns, List results) {
    LogicalPlan plan = project(results, LocalRelation.fromExternalRows(seq(columns), none()));
    return session.sessionState().executePlan(
        plan, org.apache.spark.sql.execution.CommandExecutionMode.SKIP()).analyzed();
  }

  private Object parsed(String template, final List values) throws Exception {
    return session.sessionState().sqlParser().parseExpression(template).transformUp(new Rule() {
      public Object rewritten(Object part) {
        if (!(part instanceof UnresolvedAttribute)) return null;
        String[] names = name(part).split("\\.");
        Expression value = (Expression) values.get(Integer.parseInt(names[0].substring(1)));
        return names.length == 1 ? value : new UnresolvedExtractValue(value, literal(names[1]));
      }
    }.partial());
  }

  public Object replaced(Expression value, List olds, List news) {
    for (int n = 0; n < olds.size(); n++) {
      if (value.semanticEquals((Expression) olds.get(n)) && !(value instanceof Alias)) return news.get(n);
    }
    List parts = children(value);
    for (int n = 0; n < parts.size(); n++) parts.set(n, replaced((Expression) parts.get(n), olds, news));
    return parts.isEmpty() ? value : over(value, parts);
  }

  /** The same value, or null in place of an error: the job never computed it on a dropped row. */
  public Object safe(Expression value) {
    return tolerant.safe(value.transformUp(new Rule() {
      public Object rewritten(Object part) {
        if (part instanceof PythonUDF) return tolerant.safe(part);
        if (!(part instanceof AggregateExpression)) return null;
        Object function = ((AggregateExpression) part).aggregateFunction();
        List arguments = children(function);
        for (int n = 0; n < arguments.size(); n++) {
          Expression argument = (Expression) arguments.get(n);
          if (!argument.foldable() && !(argument instanceof SortOrder)) {
            arguments.set(n, tolerant.safe(argument));
          }
        }
        return with(part, "aggregateFunction", over(function, arguments));
      }
    }.partial()));
  }

  /** Whether it is known not to hold where all that it reads is null. */
  public boolean rejectsNulls(Expression test) {
    List columns = list(test.references().toSeq()), nulls = new ArrayList();
    for (Object each : columns) nulls.add(new Literal(null, ((Expression) each).dataType()));
    try {
      return !Boolean.TRUE.equals(((Expression) replaced(test, columns, nulls)).eval(null));
    } catch (Throwable unevaluable) {
      return false;
    }
  }

  public Object uncorrelated(Expression value) {
    return SubExprUtils.stripOuterReference(value);
  }

  public boolean isCorrelated(LogicalPlan plan) {
    return SubExprUtils.hasOuterReferences(plan);
  }

  public Object named(Object value, Object like) {
    return like == null ? alias(value, "rowsift") : aliasAs(value, like);
  }

  public Object column(Object named) {
    return ((NamedExpression) named).toAttribute().withNullability(true);
  }

  public Object select(Object plan, List columns) {
    return nullable(project(columns, plan));
  }

  /** `named` come last, and the columns `gone` are left out. */
  public Object adding(Object plan, List named, List gone) {
    List columns = new ArrayList(), goneIds = ids(gone);
    for (Object each : output(plan)) if (!goneIds.contains(id(each))) columns.add(each);
    columns.addAll(named);
    return select(plan, columns);
  }

  public Object[] aliases(Project node) {
    List made = new ArrayList();
    for (Object each : list(node.projectList())) if (each instanceof Alias) made.add(each);
    return made.toArray();
  }

  public Object projecting(Project node, Object child, List carried) {
    List columns = new ArrayList();
    for (Object each : list(node.projectList())) columns.add(safe((Expression) each));
    columns.addAll(carried);
    return select(child, columns);
  }

  /** The plan's first columns under the identities of the other's, and one more. */
  public Object inPlaceOf(Object plan, Object other, Object extra) {
    List columns = output(other), own = output(plan);
    for (int n = 0; n < columns.size(); n++) columns.set(n, aliasAs(own.get(n), columns.get(n)));
    columns.add(extra);
    return select(plan, columns);
  }

  public Object where(LogicalPlan plan, Expression test) {
    return nullable(new Filter(test, plan));
  }

  /** With `found`, the join only tells in that column whether a row has a partner. */
  public Object join(LogicalPlan left, LogicalPlan right, String kind, Expression test, Attribute found) {
    JoinType type = found == null ? JoinType.apply(kind) : (JoinType) new ExistenceJoin(found);
    return nullable(new Join(left, right, type, Option.apply(test), JoinHint.NONE()));
  }

  public Object union(List plans) {
    return new Union(seq(plans), false, false);
  }

  public Object grouped(LogicalPlan plan, List keys, List results) throws Exception {
    Object any = analysed(new ArrayList(), listOf(alias(parsed("count(1)", null), "value")));
    Object keyed = with(over(any, listOf(plan)), "groupingExpressions", seq(keys));
    return nullable(with(keyed, "aggregateExpressions", seq(results)));
  }

  /** The operator over another child, with other values in some of its fields. */
  public Object changed(Object node, Object child, List names, List values) {
    for (int n = 0; n < names.size(); n++) {
      Object value = values.get(n);
      node = with(node, (String) names.get(n), value instanceof List ? seq((List) value) : value);
    }
    return nullable(over(node, listOf(child)));
  }

  /** An `Expand` that also hands on these columns. */
  public Object expanding(Expand node, LogicalPlan child, List carried) {
    List rows = new ArrayList(), columns = output(node);
    for (Object row : list(node.projections())) {
      List longer = list(row);
      longer.addAll(carried);
      rows.add(seq(longer));
    }
    columns.addAll(carried);
    return nullable(new Expand(seq(rows), seq(columns), child));
  }

  public Object ascending(Expression value) {
    return new SortOrder(value, Ascending$.MODULE$, NullsFirst$.MODULE$, none());
  }

  /** Two reads of one input share their columns' ids, which the analyser would change. */
  public Object finished(LogicalPlan plan) {
    plan.setAnalyzed();
    return plan;
  }

  private Object nullable(Object node) {
    return ((LogicalPlan) node).transformExpressionsUp(new Rule() {
      public Object rewritten(Object part) {
        return part instanceof AttributeReference ? ((Attribute) part).withNullability(true) : null;
      }
    }.partial());
  }
}
