import java.util.*;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.util.*;
import org.apache.spark.sql.types.*;
import scala.Option;

/** Shows the values within held rows, and puts one row's value in the place of another's. */
public class Cells extends Trees {
  private static final int LONGEST_TEXT = 300;
  private final Rewriter rewriter;
  private final Map originals = new HashMap();

  public Cells(Rewriter rewriter) {
    this.rewriter = rewriter;
  }

  /** As JSON, each value as [kind, text or parts]. Arrays and maps are cut to `most` parts. */
  public String described(int leaf, String addresses, int most) throws Exception {
    List rows = new ArrayList();
    DataType type = rowType(leaf);
    for (Object at : numbers(addresses)) rows.add(tree(rewriter.held.get(at), type, most));
    return new com.fasterxml.jackson.databind.ObjectMapper().writeValueAsString(rows);
  }

  /** Each line has two places, "address,ordinal,ordinal...": the first gets the second's value. */
  public void graft(int leaf, int donorsLeaf, String lines) {
    DataType type = rowType(leaf), donorsType = rowType(donorsLeaf);
    for (String line : lines.split("\n")) {
      List to = numbers(line.split(" ")[0]), from = numbers(line.split(" ")[1]);
      Object address = to.remove(0), donor = from.remove(0), row = rewriter.held.get(address);
      Object value = originals.containsKey(donor) ? originals.get(donor) : rewriter.held.get(donor);
      DataType kind = donorsType;
      for (Object ordinal : from) {
        value = parts(value, kind)[((Long) ordinal).intValue()];
        kind = partType(kind, ((Long) ordinal).intValue());
      }
      if (!originals.containsKey(address)) originals.put(address, row);
      rewriter.held.put(address, replaced(row, type, to, value));
    }
  }

  public void restore() {
    rewriter.held.putAll(originals);
    originals.clear();
  }

  private DataType rowType(int node) {
    Object leaf = rewriter.outline.plan(node);
    List columns = output(leaf);
    StructType type = new StructType().add("", DataTypes.LongType);
    for (Object position : (List) rewriter.used.get(rewriter.outline.origin(leaf))) {
      Object column = columns.get(((Long) position).intValue());
      type = type.add(name(column), ((Expression) column).dataType());
    }
    return type;
  }

  private Object replaced(Object value, DataType type, List path, Object other) {
    if (path.isEmpty()) return other;
    int n = ((Long) path.get(0)).intValue();
    Object[] parts = parts(value, type);
    parts[n] = replaced(parts[n], partType(type, n), path.subList(1, path.size()), other);
    if (type instanceof StructType) return new GenericInternalRow(parts);
    ArrayData array = new GenericArrayData(parts);
    if (type instanceof ArrayType) return array;
    return new ArrayBasedMapData(((MapData) value).keyArray(), array);
  }

  private Object tree(Object value, DataType type, int most) {
    if (value == null) return new Object[] {"null", "null"};
    boolean isStruct = type instanceof StructType, isMap = type instanceof MapType;
    if (!isStruct && !isMap && !(type instanceof ArrayType)) {
      String kind = type instanceof StringType ? "text" : "other";
      return new Object[] {type instanceof NumericType ? "number" : kind, text(value, type)};
    }
    Object[] parts = parts(value, type);
    List listed = new ArrayList();
    for (int n = 0; n < parts.length && (isStruct || n < most); n++) {
      Object label = isStruct ? ((StructType) type).fields()[n].name() : null;
      if (isMap) {
        DataType key = ((MapType) type).keyType();
        label = tree(((MapData) value).keyArray().get(n, key), key, most);
      }
      listed.add(new Object[] {label, tree(parts[n], partType(type, n), most)});
    }
    return new Object[] {isStruct ? "struct" : isMap ? "map" : "array", listed};
  }

  private String text(Object value, DataType type) {
    Option zone = Option.apply(rewriter.outline.session.sessionState().conf().sessionLocalTimeZone());
    Expression cast = new Cast(new Literal(value, type), DataTypes.StringType, zone);
    String text = String.valueOf(cast.eval((InternalRow) null));
    return text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
  }

  private static Object[] parts(Object value, DataType type) {
    SpecializedGetters whole =
        (SpecializedGetters) (type instanceof MapType ? ((MapData) value).valueArray() : value);
    boolean isStruct = type instanceof StructType;
    Object[] parts =
        new Object[isStruct ? ((InternalRow) whole).numFields() : ((ArrayData) whole).numElements()];
    for (int n = 0; n < parts.length; n++) {
      if (!whole.isNullAt(n)) parts[n] = whole.get(n, partType(type, n));
    }
    return parts;
  }

  private static DataType partType(DataType type, int ordinal) {
    if (type instanceof StructType) return ((StructType) type).fields()[ordinal].dataType();
    if (type instanceof ArrayType) return ((ArrayType) type).elementType();
    return ((MapType) type).valueType();
  }
}
