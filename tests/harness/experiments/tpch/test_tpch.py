import json
import shutil
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from harness import methods
from harness.answers import Answer
from harness.config import ConfigError, load_config
from harness.experiments.tpch import data, plain, trial
from harness.experiments.tpch.judge import QueryJudge
from harness.experiments.tpch.parquet import change_row, read_row
from harness.experiments.tpch.queries import QUERIES, TABLES
from harness.experiments.tpch.tables import tpch
from harness.files import read_json
from harness.measure import MethodVariant
from harness.tables.runs import Runs

SCALE = 0.01


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    data.generate(folder, SCALE, parts=2)
    return folder


@pytest.fixture(scope="module")
def planted(spark, clean, tmp_path_factory):
    folder = shutil.copytree(clean, tmp_path_factory.mktemp("planted"), dirs_exist_ok=True)
    data.plant(spark, folder, list(QUERIES), SCALE, seed=1)
    return folder


@pytest.fixture
def no_views_left(spark):
    yield
    for table in TABLES:
        spark.catalog.dropTempView(table)


def fault_of(folder, name):
    fault = read_json(folder / data.MANIFEST)["faults"][name]
    return folder / fault["table"] / fault["file"], fault["row"]


def failing_queries(spark, folder):
    for table in TABLES:
        spark.read.parquet(str(folder / table)).createOrReplaceTempView(table)
    return [name for name, query in QUERIES.items() if plain.failing_keys(spark, query)]


@pytest.mark.usefixtures("no_views_left")
def test_every_oracle_passes_clean_data_and_notices_its_fault(spark, clean, planted):
    assert failing_queries(spark, clean) == []
    assert failing_queries(spark, planted) == list(QUERIES)


def test_planting_changes_the_cells_in_the_manifest_and_no_others(clean, planted):
    changed = set()
    for file in planted.glob("*/*.parquet"):
        before, after = (pq.read_table(f) for f in (clean / file.relative_to(planted), file))
        assert before.schema == after.schema
        for column in before.column_names:
            pairs = zip(before[column].to_pylist(), after[column].to_pylist(), strict=True)
            changed |= {(file, row, column) for row, (a, b) in enumerate(pairs, 1) if a != b}
    assert changed == {(*fault_of(planted, name), q.fault.column) for name, q in QUERIES.items()}


@pytest.mark.usefixtures("no_views_left")
def test_a_trial_runs_no_code_that_would_not_outdate_it(spark, planted, within_code_of):
    bench, method = trial.QueryBench(spark, QUERIES["q6"], planted, 60), methods.ROLES.ours
    with within_code_of(trial.__name__, "rowsift.sql.backend", *methods.modules_of([method])):
        assert bench.measure(MethodVariant(method)).row["found_records"] == 1


def test_rows_count_from_one_across_row_groups(tmp_path):
    file = tmp_path / "numbers.parquet"
    pd.DataFrame({"n": range(1, 8)}).to_parquet(file, row_group_size=3)
    change_row(file, 4, "n", 40)
    assert [read_row(file, row)["n"] for row in range(1, 8)] == [1, 2, 3, 40, 5, 6, 7]
    assert pq.read_metadata(file).num_row_groups == 3


def answer(*places, key="()"):
    def text(row):
        return json.dumps(row, default=lambda v: str(v) if hasattr(v, "year") else float(v))

    return Answer.cause(key, [(str(file), row, text(read_row(file, row))) for file, row in places])


@pytest.mark.usefixtures("no_views_left")
def test_the_judge_accepts_the_planted_row_alone_and_nothing_else(spark, clean, planted):
    fault = file, row = fault_of(planted, "q6")
    other = file, 1 if row > 1 else 2
    judge = QueryJudge(spark, QUERIES["q6"], planted, ["()"], fault)
    assert judge.problem(answer(fault)) is None
    for wrong, problem in [
        (answer(fault, other), "can be left out"),
        (answer(other), "do not fail"),
        (answer(fault, key="('A',)"), "original run does not fail"),
        (answer((clean / file.relative_to(planted), row)), "not in the input"),
        (Answer.cause("()", [(str(file), 10**9, "{}")]), "not in the input"),
        (replace(answer(fault), texts=answer(other).texts), "do not hold"),
    ]:
        assert problem in judge.problem(wrong)
    assert "no planted" in replace(judge, planted=other).problem(answer(fault))


@pytest.mark.parametrize(
    ("debug_s", "actions", "met"), [(8, 26, ["yes", "no"]), (10, 25, ["no", "yes"])]
)
def test_the_table_holds_rowsift_to_both_targets(tmp_path, debug_s, actions, met):
    rows = [
        *[(query, "original", "ok", None, 2, None, None) for query in ("q10", "q3")],
        *[(query, "dd", "timeout", 45, 47, 90, None) for query in ("q10", "q3")],
        ("q3", "rowsift", "ok", 4, 6, 9, 3),
        ("q10", "rowsift", "ok", debug_s, debug_s + 2, actions, 4),
    ]
    columns = ["subject", "method", "status", "debug_s", "total_s", "actions", "found_records"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "tpch.csv")
    table = tpch(Runs.read(tmp_path / "tpch.csv"))
    assert [row[0] for row in table.rows[:2]] == ["Q3", "Q10"]
    assert table.rows[2][3].value == pytest.approx(debug_s**0.5)
    assert table.rows[-1][3:5] == met
    assert "> 22.5" in table.markdown()


def test_an_unknown_query_gets_one_line():
    with pytest.raises(ConfigError, match=r"tpch\.queries: 'q23' is not one of q1, "):
        load_config({"tpch": {"queries": ["q23"]}})
