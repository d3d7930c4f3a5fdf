"""The debugger works through the `Backend` interface, whatever kind of result the job gives."""

from pyspark.sql import functions as F

from rowsift.core.backend import Backend, Way
from rowsift.core.candidates import CandidateSet
from rowsift.core.report import StepValues
from rowsift.debugger import debugging


class FirstFour(Backend):
    """Traces every failure to the first four records."""

    def run(self, excluded, lineage):
        return self.runner.first_run(excluded)

    def trace(self, failure):
        yield CandidateSet(self.runner.everything()[:4])

    def steps(self, case, fields):
        return Way([StepValues("count", [str(len(case.records))], more=False)], None)


def test_a_third_backend(debug_lines, blamed, monkeypatch):
    def choose(inputs, runner, options, note, to_release):
        return FirstFour(runner, options, runner.meter, note)

    monkeypatch.setattr(debugging, "choose_backend", choose)
    lines = [1, "x", *range(2, 50)]
    report = debug_lines(lambda lines: lines.map(int), lines=lines, steps=True)
    assert blamed(report) == {"x": "culprit"}
    assert report.traced_records == 4
    assert [(step.operator, step.values) for step in report.causes[0].steps] == [("count", ["1"])]


def test_lines_may_give_a_frame(debug_lines, blamed):
    def job(lines):
        return lines.map(lambda line: (int(line),)).toDF("n int").agg(F.sum("n").alias("total"))

    report = debug_lines(job, "total > 100", lines=[1, 900, 3, 4])
    assert blamed(report) == {"900": "culprit"}


def test_a_frame_made_on_the_driver_is_a_black_box(spark, debug_tables, blamed):
    def job(sales):
        return spark.createDataFrame([(sum(row.n for row in sales.collect()),)], "total long")

    report = debug_tables(job, {"sales": ["n", 1, 900, 3]}, "total > 100")
    assert blamed(report) == {"900": "culprit"}
    assert "black box" in report.notes[0]


def test_tables_may_give_a_list(debug_tables, blamed):
    def job(sales):
        return [row.n for row in sales.collect()]

    report = debug_tables(job, {"sales": ["n", 1, 900, 3, 4]}, "out > 100")
    assert blamed(report) == {"900": "culprit"}
