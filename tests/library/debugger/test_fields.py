"""Which field of a culprit, and which line of the job."""

import json
import linecache

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import rowsift


def order(number, **changed):
    items = [{"sku": f"s{n}", "qty": 1 + (number + n) % 5, "price": 3.5 + n} for n in range(10)]
    items[9] |= changed
    tags = {"weight": 1 + number % 3}
    return json.dumps({"id": number, "shop": number % 3, "items": items, "about": tags})


def orders(**changed):
    return [order(n, **changed) if n == 41 else order(n) for n in range(90)]


SHOPS = ["shop,region", "0,north", "1,south", "2,south"]
SALES = [
    "id,shop,status,amount",
    *(f"{n},{n % 3},{'paid' if n % 4 == 1 else 'open'},{n % 9 + 1}" for n in range(120)),
]


def revenue(orders, shops):
    items = orders.select("shop", F.explode("items").alias("item"))
    return (
        items.where(F.col("item.qty") > 0)
        .withColumn("label", F.concat("item.sku", F.col("item.qty").cast("string")))
        .withColumn("value", F.col("item.qty") * F.col("item.price"))
        .join(shops, "shop")
        .groupBy("region")
        .agg(F.sum("value").alias("total"))
    )


@pytest.fixture
def explain(spark, write):
    def explain(job, faulty=None, **tables):
        suffixes = {name: "jsonl" if rows[0][0] == "{" else "csv" for name, rows in tables.items()}
        inputs = {n: rowsift.table(write(f"{n}.{suffixes[n]}", rows)) for n, rows in tables.items()}
        report = rowsift.debug(job, inputs, faulty, spark=spark)
        assert report.status == "found", report.notes
        return report

    return explain


def answer(report):
    """The culprits' fields, and the text of the line."""
    cause = report.to_json()["causes"][0]
    code = cause["code"]
    if code and code["file"]:
        assert linecache.getline(code["file"], code["line"]).strip().count(code["text"])
    fields = [record["fields"] for record in cause["records"] if record["role"] == "culprit"]
    assert not any(record["fields"] for record in cause["records"] if record["role"] != "culprit")
    return fields, code and code["text"]


def test_a_nested_field_and_the_first_line_that_carries_it_to_the_output(explain):
    report = explain(revenue, "total > 50000", orders=orders(qty=9999), shops=SHOPS)
    fields, line = answer(report)
    assert fields == [["items[9].qty"]]
    assert line.startswith('.withColumn("value"')
    [cause], text = report.causes, str(report)
    assert (cause.code.operator, cause.records[0].marked[0].ordinary) == ("withColumn", "1 to 5")
    assert text.startswith("items[9].qty = 9999 in ")
    assert "item.qty=9999" in text and '"label"' not in text
    assert "<mark><code>9999</code></mark>" in report.to_html()


def test_the_line_within_a_query(explain):
    query = """WITH paid AS (SELECT * FROM sales WHERE status = 'paid')
        SELECT region,
               count(amount) AS n,
               sum(amount * 2) AS total
        FROM paid JOIN shops USING (shop)
        GROUP BY region"""
    report = explain(query, "total < 0", sales=[*SALES, "120,1,paid,-7000"], shops=SHOPS)
    assert answer(report) == ([["amount"]], "sum(amount * 2) AS total")
    assert (report.causes[0].code.file, report.causes[0].code.line) == (None, 4)


def test_a_crash_in_a_query_within_a_file(spark, explain):
    def job(sales):
        sales.createOrReplaceTempView("sold")
        return spark.sql("""
            SELECT CAST(id AS int),
                   CAST(amount AS int) AS cents
            FROM sold WHERE status = 'paid'""")

    report = explain(job, sales=[*SALES, "120,1,paid,n/a"])
    assert answer(report) == ([["amount"]], "CAST(amount AS int) AS cents")
    assert (report.causes[0].code.file, report.causes[0].code.query_line) == (__file__, 3)


def test_a_crash_in_a_function_names_its_line(explain):
    @F.udf("double")
    def per_piece(item):
        return item.price / item.qty

    def job(orders):
        return orders.select(per_piece(F.col("items")[9]))

    assert answer(explain(job, orders=orders(qty=0))) == (
        [["items[9].qty"]],
        "return item.price / item.qty",
    )


def by_region(sales, shops):
    joined = sales.join(shops, "shop", "left")
    return joined.groupBy("region").agg(F.sum("amount").alias("total"))


@pytest.mark.parametrize(
    ("sales", "shops", "faulty", "culprits"),
    [
        ([*SALES, "120,77,paid,4"], SHOPS, "region IS NULL", 1),
        (SALES, [*SHOPS, "0,north"], "region = 'north' AND total > 250", 2),
    ],
    ids=["orphan", "twice"],
)
def test_a_key_meets_its_join(explain, sales, shops, faulty, culprits):
    fields, line = answer(explain(by_region, faulty, sales=sales, shops=shops))
    assert fields == [["shop"]] * culprits
    assert line.startswith("joined = ")


def test_two_fields_that_each_spoil_the_output(explain):
    def job(t):
        change = F.col("a") + F.col("b") - F.lag("c").over(Window.orderBy("id"))
        return t.select("id", change.alias("change"))

    rows = [f"{n},{n % 5},{n % 7},{n % 3}" for n in range(40)]
    rows[20] = "20,9000,9000,1"
    fields, line = answer(explain(job, "change > 100", t=["id,a,b,c", *rows]))
    assert fields == [["a", "b"]]
    assert line.startswith("return t.select")


def test_neither_a_group_nor_an_order_is_at_fault_for_a_value(explain):
    query = """SELECT day, total / lag(total) OVER (ORDER BY day) AS ratio
        FROM (SELECT day, sum(amount) AS total FROM t GROUP BY day)"""
    rows = ["day,amount", "1,11", "1,80", "1,90", "2,2000", "2,70", "2,80", "3,85", "3,95"]
    assert answer(explain(query, "ratio > 5", t=rows))[0] == [["amount"]]


def test_the_branch_that_the_culprit_takes(explain):
    def job(orders):
        items = orders.select("shop", F.inline("items"))
        home = items.where("shop = 0").select(F.expr("qty * price AS value"))
        away = items.where("shop > 0").select(F.expr("qty * price + 1 AS value"))
        return home.union(away).agg(F.sum("value").alias("total"))

    fields, line = answer(explain(job, "total > 50000", orders=orders(qty=9999)))
    assert fields == [["items[9].qty"]]
    assert line.startswith("away = ")


def test_a_frame_that_exists_already(spark, write):
    sales = spark.read.csv(str(write("t.csv", [*SALES, "120,1,paid,-7000"])), header=True)
    doubled = sales.withColumn("twice", F.col("amount").cast("int") * 2)
    report = rowsift.debug(doubled.groupBy("shop").sum("twice"), faulty="`sum(twice)` < 0")
    fields, line = answer(report)
    assert fields == [["amount"]]
    assert line.startswith("doubled = ")


@pytest.mark.parametrize(("bad", "start"), [("-9000", "pairs = "), ("x", "return int(text)")])
def test_an_rdd_job_gets_the_line(debug_lines, bad, start):
    def number(text):
        return int(text)

    def job(lines):
        fields = lines.map(lambda line: line.split(","))
        pairs = fields.map(lambda sale: (sale[1], number(sale[3])))
        return pairs.reduceByKey(lambda a, b: a + b)

    report = debug_lines(job, "out[1] < 0", lines=[*SALES[1:], f"120,1,paid,{bad}"], steps=True)
    fields, line = answer(report)
    assert fields == [[]]
    assert line.startswith(start)


def test_a_step_that_only_reshapes_an_array_is_not_the_line(explain):
    query = """WITH moved AS (
        SELECT shop, reverse(transform(items, x -> named_struct('qty', x.qty))) AS parts FROM t)
        SELECT shop, sum(aggregate(parts, 0L, (all, part) -> all + part.qty)) AS total
        FROM moved GROUP BY shop"""
    [cause] = explain(query, "total > 5000", t=orders(qty=7_000)).causes
    assert cause.code.query_line == 3
    assert "shop=2, parts[0].qty=7000" in [
        text for step in cause.steps for text in step.excerpts or ()
    ]


def test_the_first_sentence_has_no_noise_of_floats(explain):
    report = explain(
        "SELECT sum(x) AS total FROM t", "total > 50", t=["x", "0.1", "0.2", "99.9", "0.1"]
    )
    assert "gave total=100.3." in str(report)


def test_a_step_that_leaves_the_value_as_it_is_is_not_the_line(explain):
    def job(t):
        filled = t.fillna(0)
        return filled.select("id", (F.col("amount") * F.col("shop")).alias("value"))

    [cause] = explain(job, "value > 500", t=[*SALES, "120,1,paid,9999"]).causes
    assert cause.code.text.startswith("return filled.select")


@pytest.mark.parametrize("is_stored", [False, True], ids=["plain", "checkpoint"])
def test_a_value_that_harms_through_the_driver_is_marked_and_not_its_key(explain, is_stored):
    def job(sales):
        mean = sales.agg(F.avg("amount")).first()[0]
        centred = sales.withColumn("off", F.col("amount") - F.lit(mean))
        centred = centred.localCheckpoint() if is_stored else centred
        return centred.groupBy("shop").agg(F.avg("off").alias("off"))

    report = explain(job, "off < -200", sales=[*SALES, "120,1,paid,900000"])
    marked = [(r.text, r.fields) for r in report.causes[0].records if r.role == "culprit"]
    assert [(text, list(fields)) for text, fields in marked] == [("120,1,paid,900000", ["amount"])]
