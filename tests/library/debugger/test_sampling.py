"""Approximate debugging: causes from a part of the input, and what is said of the rest."""

import gzip
from itertools import combinations
from operator import add

import pytest

import rowsift
from rowsift.core.report import Sampling
from rowsift.inputs.textblocks import BLOCK_BYTES

LINES_PER_BLOCK = BLOCK_BYTES // 1024
BLOCKS = 40


def padded(key, value):
    return f"{key},{value},".ljust(1023, ".")


def ordinary(blocks=BLOCKS):
    return [padded(f"k{n % 3}", 1 + n % 5) for n in range(blocks * LINES_PER_BLOCK)]


def pair(line):
    key, value, _ = line.split(",")
    return key, int(value)


def sums(lines):
    return lines.map(pair).reduceByKey(add)


def negative(out):
    return out[1] < 0


BAD = padded("k1", -(10**6))


@pytest.mark.parametrize("place", [0, 2600, BLOCKS * LINES_PER_BLOCK - 1])
def test_the_cause_has_its_line_in_the_whole_file(debug_lines, place):
    lines = ordinary()
    lines[place] = BAD
    report = debug_lines(sums, negative, lines=lines, partitions=3, method="rowsift-approx")
    [record] = report.causes[0].records
    assert (report.status, record.line, record.text, record.role) == (
        "found",
        place + 1,
        BAD,
        "culprit",
    )
    assert "not known to spoil the full output" in report.notes[-1]
    assert not report.complete


def test_a_fault_that_is_everywhere_costs_one_wave(spark, debug_lines):
    lines = ordinary()
    lines[::50] = [BAD] * len(lines[::50])
    seen = spark.sparkContext.accumulator(0)

    def counting(lines):
        return sums(lines.mapPartitions(lambda part: (seen.add(1) or line for line in part)))

    report = debug_lines(sums, negative, lines=lines, method="rowsift-approx", steps=True)
    assert (report.sampling.blocks_read, report.sampling.blocks) == (4, BLOCKS)
    assert report.first.spark_jobs == 2  # The confirmation, and counting the lines before.
    assert report.causes[0].steps[-1].values == ["('k1', -1000000)"]

    black_box = debug_lines(counting, negative, lines=lines, method="rowsift-approx")
    assert [record.text for record in black_box.causes[0].records] == [BAD]
    assert "black box" in black_box.notes[0]
    assert 0 < seen.value < len(lines)


def test_a_crash_is_found(debug_lines, blamed):
    lines = ordinary()
    lines[777] = padded("k1", "x")
    report = debug_lines(sums, lines=lines, method="rowsift-approx")
    assert blamed(report) == {lines[777]: "culprit"}
    assert (report.causes[0].failure.kind, report.causes[0].records[0].line) == ("crash", 778)


@pytest.mark.parametrize("method", rowsift.SAMPLING)
def test_a_spent_budget_says_what_may_have_been_missed(spark, debug_lines, method):
    seen = spark.sparkContext.accumulator(0)

    def counting(lines):
        return sums(lines.filter(lambda _: not seen.add(1)))

    report = debug_lines(counting, negative, lines=ordinary(), method=method, budget=0.25)
    assert (report.status, report.causes) == ("partial", [])
    assert abs(seen.value - 10 * LINES_PER_BLOCK) <= 1
    sampling = report.to_json()["sampling"]
    assert (sampling["fraction_read"], sampling["chance_missed"][1]) == (0.25, 0.75)
    assert "25.0% of the input 'lines'" in report.notes[-1]
    assert "75.0% if it is in 1 block," in report.notes[-1]


def test_without_a_budget_a_failure_that_spans_waves_is_left_to_the_full_job(debug_lines):
    lines = ordinary(8)
    for block in range(8):
        lines[block * LINES_PER_BLOCK + 9] = padded("rare", 10)
    report = debug_lines(sums, "out == ('rare', 80)", lines=lines, method="rowsift-approx")
    assert (report.status, report.sampling, report.causes[0].size) == ("found", None, 8)
    assert "the full job was run" in report.notes[0]


def test_a_total_that_only_a_sample_leaves_too_low_blames_no_record(debug_lines):
    report = debug_lines(sums, "out[1] < 900", lines=ordinary(8), method="rowsift-approx")
    assert (report.status, report.causes) == ("no_fault", [])


def test_the_smaller_input_of_a_join_stays_whole(debug_lines, blamed):
    def job(lines, rates):
        joined = lines.map(pair).join(rates.map(pair))
        return joined.mapValues(lambda both: both[0] * both[1]).reduceByKey(add)

    lines = ordinary(12)
    lines[1000] = BAD
    inputs = {"rates": ["k0,2,", "k1,3,", "k2,4,"], "lines": lines}
    report = debug_lines(job, negative, inputs=inputs, method="rowsift-approx")
    assert report.sampling.input == "lines"
    assert blamed(report)[BAD] == "culprit"
    assert {(r.input, r.line) for r in report.causes[0].records} == {("rates", 2), ("lines", 1001)}


@pytest.mark.parametrize("method", rowsift.SAMPLING)
def test_compressed_files_are_sampled_whole(spark, write, tmp_path, method):
    text = "".join(["k1,1,\n"] * 5000 + ["k1,-999999,\n"])
    for number in range(10):
        write(f"parts/{number}.txt.gz", gzip.compress(text.encode()))
    inputs = {"lines": rowsift.lines(tmp_path / "parts")}
    report = rowsift.debug(sums, inputs, negative, spark=spark, method=method, budget=0.2)
    assert (report.sampling.blocks_read, report.sampling.blocks) == (2, 10)
    assert [(r.line, r.text) for r in report.causes[0].records] == [(5001, "k1,-999999,")]


def test_an_input_too_small_to_sample_gets_the_exact_answer(debug_lines):
    report = debug_lines(sums, negative, lines=["k1,1,", "k1,-5,"], method="rowsift-approx")
    assert (report.status, report.sampling, report.notes) == ("found", None, [])


@pytest.mark.parametrize("read", range(8))
def test_the_chance_of_a_miss_is_that_of_all_placements(read):
    for faulty in range(1, 8):
        placements = list(combinations(range(7), faulty))
        missed = sum(min(placement) >= read for placement in placements) / len(placements)
        assert Sampling("lines", read, 7, 0).chance_missed(faulty) == pytest.approx(missed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0.5}, "a budget is for the methods"),
        ({"method": "rowsift-approx", "budget": 10}, "a fraction of the input"),
        ({"method": "rowsift-approx", "budget": float("nan")}, "a fraction of the input"),
        ({"method": "rowsift-approx", "explain_all": True}, "stops at its first cause"),
        ({"method": "bigsift-sampled", "faulty": rowsift.maximum()}, "needs the full run"),
    ],
)
def test_what_a_sample_cannot_answer_is_refused(debug_lines, options, message):
    with pytest.raises(rowsift.UsageError, match=message):
        debug_lines(sums, lines=["k1,1,"], **options)
