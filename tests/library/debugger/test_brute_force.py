"""On random jobs, rowsift blames only records that brute force finds guilty.

`PIPELINES=500 pytest tests/library/debugger/test_brute_force.py` runs that many of each kind.
"""

import os

import pytest
from pipelines import HEADERS, Chain, Query, planted, twice

SEEDS = range(int(os.environ.get("PIPELINES", 4)))


def lines_of(rows):
    return [",".join(map(str, row)) for row in rows]


def check(case, report, first_line):
    records = [record for cause in report.causes for record in cause.records]
    blamed = {(r.input, r.line - first_line) for r in records if r.role == "culprit"}
    assert not case.innocent(blamed), (case.pipeline, case.faults, blamed)
    assert report.status == "found", (case.pipeline, case.faults, report.notes)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_query(spark, debug_tables, seed):
    case = planted(Query, seed)
    spark.udf.register("twice", twice, "long")
    tables = {name: [HEADERS[name], *lines_of(rows)] for name, rows in case.tables.items()}
    check(case, debug_tables(case.pipeline.text(), tables, f"x > {case.limit}"), first_line=2)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chain(debug_lines, seed):
    case = planted(Chain, seed)
    inputs = {name: lines_of(rows) for name, rows in case.tables.items()}
    check(
        case, debug_lines(case.pipeline.job, f"out[1] > {case.limit}", inputs=inputs), first_line=1
    )


@pytest.mark.parametrize("seed", SEEDS[: max(2, len(SEEDS) // 10)])
def test_a_trace_has_every_record_that_changes_the_output(debug_lines, seed):
    case = planted(Chain, seed)
    inputs = {name: lines_of(rows) for name, rows in case.tables.items()}
    report = debug_lines(
        case.pipeline.job, f"out[1] > {case.limit}", inputs=inputs, method="titian"
    )
    trace = report.traces[0]
    traced = {(name, line - 1) for (name, _), lines in trace.lines.items() for line in lines}
    assert traced & case.faults
    # A record may also matter by what it keeps out of the output, which no trace shows.
    if not {"latest", "regroup"} & set(case.pipeline.stages):
        assert case.feeding(trace.failure.key) <= traced
