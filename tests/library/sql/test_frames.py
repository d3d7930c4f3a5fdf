"""Wrong outputs of DataFrame and SQL jobs."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import rowsift
from rowsift.spark.bridge import java

BAD = "151,7,-90000"
ORDERS = ["id,customer,amount"] + [
    BAD if n == 151 else f"{n},{n % 12},{10 + n % 7}" for n in range(1, 300)
]
CUSTOMERS = ["customer,region"] + [f"{n},{'ns'[n % 2]}" for n in range(12)]
SHOP = {"orders": ORDERS, "customers": CUSTOMERS}
TOTALS = "SELECT customer, sum(amount) AS total FROM orders GROUP BY customer"
BY_REGION = """SELECT region, sum(amount) AS total
    FROM orders JOIN customers USING (customer) GROUP BY region ORDER BY region"""

TRACED = {
    "filter and projection": "SELECT id, amount * 2 AS total FROM orders WHERE customer > 2",
    "aggregate": TOTALS,
    "global aggregate": "SELECT sum(amount) AS total FROM orders",
    "computed key, having, limit": """SELECT customer % 3 AS k, sum(amount) AS total FROM orders
        GROUP BY 1 HAVING count(*) > 0 ORDER BY total LIMIT 2""",
    "hidden key": "SELECT sum(amount) AS total FROM orders GROUP BY customer",
    "two aggregates": f"""WITH t AS ({TOTALS})
        SELECT customer % 2 AS k, min(total) AS total FROM t GROUP BY 1""",
    "union": """SELECT customer, sum(amount) AS total FROM (SELECT * FROM orders WHERE id < 99
        UNION ALL SELECT * FROM orders WHERE id >= 99) GROUP BY customer""",
    "explode": """SELECT tag, sum(amount) AS total FROM orders
        LATERAL VIEW explode(array(customer, 100)) AS tag GROUP BY tag""",
    "window": "SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY id) total FROM orders",
    "rollup": "SELECT customer, sum(amount) AS total FROM orders GROUP BY ROLLUP (customer)",
    "self-join": """SELECT a.customer, sum(a.amount) AS total
        FROM orders a JOIN orders b ON a.id = b.id GROUP BY a.customer""",
    "cube": "SELECT customer, id % 2 k, min(amount) AS total FROM orders GROUP BY CUBE (1, 2)",
    "scalar subquery": "SELECT id, amount * (SELECT sign(max(id)) FROM orders) total FROM orders",
    "correlated subquery": """SELECT id, amount AS total FROM orders a
        WHERE id >= (SELECT min(id) FROM orders b WHERE a.customer = b.customer)""",
    "exists or": """SELECT id, amount AS total FROM orders a
        WHERE id = 0 OR EXISTS (SELECT 1 FROM orders b WHERE a.id = b.id)""",
    "intersect, except": """SELECT amount AS total FROM orders INTERSECT SELECT amount FROM orders
        EXCEPT ALL SELECT id FROM orders""",
    "the run's time as a key": """SELECT customer, now() AS loaded, sum(amount) AS total
        FROM orders GROUP BY 1, 2""",
    "not in": """SELECT id, amount AS total FROM orders
        WHERE id NOT IN (SELECT nullif(customer, 99) FROM orders WHERE id < 3)""",
    "limit midway": "SELECT sum(amount) total FROM (SELECT * FROM orders ORDER BY amount LIMIT 5)",
}


@pytest.mark.parametrize("query", TRACED.values(), ids=TRACED)
def test_operators_are_traced(debug_tables, blamed, query):
    report = debug_tables(query, {"orders": ORDERS}, "total < 0")
    assert blamed(report) == {BAD: "culprit"}
    assert report.causes[0].records[0].line == 152
    assert report.notes == []
    assert report.first.actions <= 7


@pytest.mark.parametrize(
    "query",
    [
        BY_REGION,
        f"SELECT region, customer, total FROM ({TOTALS}) JOIN customers USING (customer)",
        TOTALS.replace("GROUP", "SEMI JOIN customers USING (customer) GROUP"),
    ],
)
def test_a_cause_spans_joined_tables(debug_tables, blamed, query):
    report = debug_tables(query, SHOP, "total < 0")
    assert blamed(report) == {BAD: "culprit", "7,s": "witness"}
    assert report.notes == []


def test_a_wrong_key_blames_the_row_that_supplies_it(debug_tables, blamed):
    customers = [row.replace("7,s", "7,x") for row in CUSTOMERS]
    tables = {"orders": ORDERS, "customers": customers}
    roles = blamed(debug_tables(BY_REGION, tables, "region NOT IN ('n', 's')"))
    assert roles.pop("7,x") == "culprit"
    assert list(roles.values()) == ["witness"]


def test_an_outer_join_needs_no_partner(debug_tables, blamed):
    query = TOTALS.replace("orders", "customers FULL JOIN orders USING (customer)")
    assert blamed(debug_tables(query, SHOP, "total < 0")) == {BAD: "culprit"}


@pytest.mark.parametrize(
    ("query", "orphans"),
    [
        ("SELECT id, region FROM orders LEFT JOIN customers USING (customer)", 1),
        (BY_REGION.replace("JOIN", "LEFT JOIN"), 40),
    ],
)
def test_an_order_without_a_customer_is_the_culprit(debug_tables, blamed, query, orphans):
    lost = [f"{400 + n},99,10" for n in range(orphans)]
    report = debug_tables(query, SHOP | {"orders": ORDERS + lost}, "region IS NULL")
    ((text, role),) = blamed(report).items()
    assert text in lost
    assert role == "culprit"


def test_a_subquery_is_traced(debug_tables, blamed):
    query = TOTALS.replace("GROUP", "WHERE customer IN (SELECT customer FROM customers) GROUP")
    report = debug_tables(query, SHOP, "total < 0")
    assert set(blamed(report)) == {BAD, "7,s"}
    assert report.notes == []


def test_an_action_midway_is_run_again_in_every_probe(debug_tables, blamed):
    def job(orders):
        highest = orders.agg(F.max("amount")).first()[0]
        return orders.groupBy("customer").agg((F.min("amount") - highest).alias("gap"))

    roles = blamed(debug_tables(job, {"orders": ORDERS}, "gap < -1000"))
    assert sorted(roles.values()) == ["culprit", "witness"]
    assert roles[BAD] == "culprit"


def test_python_and_pandas_functions(debug_tables, blamed):
    def job(orders):
        doubled = F.udf(lambda amount: amount * 2, "long")
        halved = F.pandas_udf(lambda amounts: amounts // 2, "long")
        return (
            orders.withColumn("amount", halved(doubled("amount")))
            .groupBy("customer")
            .applyInPandas(
                lambda rows: rows.groupby("customer", as_index=False).amount.sum(),
                "customer int, amount long",
            )
        )

    report = debug_tables(job, {"orders": ORDERS}, lambda row: row.amount < 0)
    assert blamed(report) == {BAD: "culprit"}
    assert report.causes[0].failure.key == (7,)


def test_a_total_that_is_too_low_blames_the_record_that_lowers_it(debug_tables, blamed):
    orders = [row.replace("-90000", "-200") for row in ORDERS]
    report = debug_tables(TOTALS, {"orders": orders}, "total < 200")
    assert blamed(report) == {"151,7,-200": "culprit"}


@pytest.mark.parametrize("faulty", ["total < 200", "customer = 7 AND total < 200"])
def test_a_total_that_is_low_throughout_blames_no_one(debug_tables, faulty):
    orders = ORDERS[:1] + [f"{n},{n % 12},{1 if n % 12 == 7 else 12}" for n in range(300)]
    report = debug_tables(TOTALS, {"orders": orders}, faulty)
    assert (report.status, report.causes) == ("unexplained", [])


def test_a_duplicate_key_is_the_culprit_and_the_orders_are_witnesses(debug_tables, blamed):
    orders = [row for row in ORDERS if row != BAD]
    query = BY_REGION.replace("region", "customer")
    report = debug_tables(
        query, {"orders": orders, "customers": [*CUSTOMERS, "7,x"]}, "total > 500"
    )
    assert {text for text, role in blamed(report).items() if role == "culprit"} == {"7,s", "7,x"}


@pytest.mark.parametrize(
    ("order", "rates", "culprits"),
    [
        (BAD, ["7,2"], {BAD}),
        ("151,7,12", ["7,-900"], {"7,-900"}),
        ("151,7,12", ["7,3", "7,3"], {"7,3"}),
    ],
    ids=["a wrong amount", "a wrong rate", "a rate listed twice"],
)
def test_where_two_tables_give_numbers_the_odd_one_is_the_culprit(
    debug_tables, blamed, order, rates, culprits
):
    orders = [order if row == BAD else row for row in ORDERS]
    rates = ["customer,rate", *rates, *(f"{n},{1 + n % 3}" for n in range(12) if n != 7)]
    query = "SELECT sum(amount * rate) AS total FROM orders JOIN rates USING (customer)"
    if len(rates) > 13:
        query += " GROUP BY customer"
    faulty = "total > 1500" if len(rates) > 13 else "total < 0"
    report = debug_tables(query, {"orders": orders, "rates": rates}, faulty)
    assert {text for text, role in blamed(report).items() if role == "culprit"} == culprits


@pytest.mark.parametrize(
    ("oracle", "query"),
    [
        (rowsift.minimum(), TOTALS.replace("sum", "min")),
        (rowsift.maximum("-total"), TOTALS.replace("sum", "min")),
        (rowsift.deviations(3), TOTALS),
        (rowsift.missing("root"), "SELECT id, sqrt(amount) AS root FROM orders"),
    ],
)
def test_ready_oracles(debug_tables, blamed, oracle, query):
    assert blamed(debug_tables(query, {"orders": ORDERS}, oracle)) == {BAD: "culprit"}


def test_identical_rows_stay_distinct(debug_tables):
    orders = [*ORDERS, ORDERS[5]]
    report = debug_tables("SELECT * FROM orders", {"orders": orders}, rowsift.duplicates("id"))
    assert [(r.line, r.role) for r in report.causes[0].records] == [
        (6, "culprit"),
        (301, "culprit"),
    ]


def test_until_clean_finds_culprits_that_hide_behind_others(debug_tables):
    orders = [*ORDERS, "400,7,-5000", "401,2,-7000"]
    report = debug_tables(TOTALS, {"orders": orders}, "total < 0", until_clean=True)
    assert report.status == "found"
    assert sorted(r.line for cause in report.causes for r in cause.records) == [152, 301, 302]


def test_an_existing_frame_and_its_session_are_left_as_they_were(spark, write, blamed):
    orders = spark.read.csv(str(write("orders.csv", ORDERS)), header=True, inferSchema=True).cache()
    orders.createOrReplaceTempView("orders")
    names = spark.createDataFrame(
        [(n, f"name {n}") for n in range(12)], "customer int, name string"
    )
    latest = F.row_number().over(Window.partitionBy("id").orderBy("amount"))
    frame = (
        spark.table("orders")
        .withColumn("copy", latest)
        .join(names, "customer")
        .groupBy("name")
        .agg(F.sum("amount").alias("total"))
    )

    def state():
        stored = len(spark.sparkContext._jsc.getPersistentRDDs())
        return spark.sql("SET").collect(), spark.catalog.listTables(), orders.storageLevel, stored

    try:
        orders.count()
        before = state()
        report = rowsift.debug(frame, faulty="total < 0")
        assert state() == before
        rowsift.debug(TOTALS, {"orders": orders.limit(5)}, "total < 0")
        assert state() == before
    finally:
        spark.catalog.dropTempView("orders")
        orders.unpersist()
    assert blamed(report) == {BAD: "culprit", '{"customer":7,"name":"name 7"}': "witness"}
    assert {(r.input, r.line) for r in report.causes[0].records} == {("orders", 152), ("input2", 8)}


def test_an_unseeded_random_query_is_flaky(debug_tables):
    query = "SELECT id, if(rand() < 0.05, -1, 1) AS total FROM orders"
    report = debug_tables(query, {"orders": ORDERS}, "total < 0", key="id")
    assert (report.status, report.causes) == ("flaky", [])


def test_steps_show_the_cause_at_each_operator(debug_tables):
    report = debug_tables(BY_REGION, SHOP, "total < 0", steps=True)
    steps = report.causes[0].steps
    assert [step.operator.split()[0] for step in steps] == ["Join", "Aggregate"]
    assert steps[-1].values == ["region='s', total=-90000"]


@pytest.mark.parametrize(
    ("query", "faulty", "message"),
    [
        (TOTALS, "totl < 0", "totl"),
        (TOTALS, "total <", "faulty cannot be tested"),
        (TOTALS, "total", "true or false"),
        (TOTALS, "total / 0 > 1", "the oracle raised"),
        (TOTALS, lambda row: row.nothing, "the oracle raised"),
        ("SELECT price FROM orders", None, "price"),
        ("SELEC 1", None, "Syntax error"),
    ],
)
def test_mistakes_get_one_line(debug_tables, query, faulty, message):
    with pytest.raises(rowsift.UsageError, match=message) as raised:
        debug_tables(query, {"orders": ORDERS}, faulty)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("midway", ["localCheckpoint", "count"])
def test_a_stored_frame_is_traced_and_searched_without_spark_jobs(debug_tables, blamed, midway):
    def job(orders):
        stored = orders.filter("id > 0").cache()
        stored = stored.localCheckpoint() if midway == "localCheckpoint" else stored
        assert stored.count() > 0
        return stored.groupBy("customer").agg(F.sum("amount").alias("total"))

    report = debug_tables(job, {"orders": ORDERS}, "total < 0")
    assert blamed(report) == {BAD: "culprit"}
    assert (report.traced_records, report.notes) == (25, [])
    assert report.total.actions <= 7


def test_a_large_group_is_sampled_by_its_extremes(spark, tmp_path, blamed):
    columns = "id", "if(id = 15151, -9000000, id % 10) AS amount", "'a' || id AS `a.note`"
    spark.range(40_000, numPartitions=2).selectExpr(*columns).write.parquet(str(tmp_path / "t"))
    query, inputs = "SELECT sum(amount) AS total FROM t", {"t": rowsift.table(tmp_path / "t")}
    report = rowsift.debug(query, inputs, "total < 0", spark=spark, steps=False)
    assert blamed(report) == {'{"id":15151,"amount":-9000000,"a.note":"a15151"}': "culprit"}
    assert (report.input_records, report.total.actions) == (40_000, 3)


def test_probes_need_no_active_session(spark, debug_tables, blamed):
    sessions = java("org.apache.spark.sql.classic.SparkSession")
    sessions.clearActiveSession()
    try:
        report = debug_tables(TOTALS, {"orders": ORDERS}, "total < 0")
    finally:
        sessions.setActiveSession(spark._jsparkSession)
    assert blamed(report) == {BAD: "culprit"}
    assert report.total.actions <= 4


@pytest.mark.parametrize("method", ["rowsift", "dd"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT customer, sum(amount - {mean}) AS total FROM orders GROUP BY customer",
        """SELECT region, sum(amount) AS total FROM orders o JOIN customers c
            ON o.customer = c.customer AND amount + c.customer != {mean} GROUP BY region""",
    ],
    ids=["in an aggregate", "in a join"],
)
def test_a_subquery_may_stand_where_spark_refuses_random_ones(
    debug_tables, blamed, monkeypatch, query, method
):
    monkeypatch.setattr("rowsift.inputs.table.SMALL", 100)  # Larger probes scan the files.
    query = query.format(mean="(SELECT avg(amount) FROM orders)")
    report = debug_tables(query, SHOP, "total < -50000", method=method)
    assert BAD in blamed(report)
    assert method == "dd" or (blamed(report)[BAD], report.notes) == ("culprit", [])


@pytest.mark.parametrize("store", ["checkpoint", "localCheckpoint"])
@pytest.mark.parametrize("name", ["input_file_name()", "_metadata.file_name"])
def test_a_file_name_may_be_read_before_a_checkpoint(
    spark, debug_tables, blamed, tmp_path, name, store
):
    def job(orders):
        spark.sparkContext.setCheckpointDir(str(tmp_path / "checkpoints"))
        stored = getattr(orders.withColumn("file", F.expr(name)), store)()
        return stored.groupBy("file").agg(F.sum("amount").alias("total"))

    report = debug_tables(job, {"orders": ORDERS}, "total < 0")
    assert blamed(report) == {BAD: "culprit"}
    assert not any("PySpark" in note for note in report.notes)
