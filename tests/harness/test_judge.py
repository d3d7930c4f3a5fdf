from pathlib import Path

import pytest
from pyroaring import BitMap64

import datagen
import subjects
from harness.answers import Answer, key_of
from harness.judge import Judge
from subjects.weather_analysis import readings

WEATHER = subjects.load("weather_analysis")


class WeatherCase:
    """Weather data with one wrong reading, which breaks a day's output and a year's."""

    def __init__(self, context, folder):
        manifest = datagen.generate(WEATHER.data, folder, lines=2000, seed=1, faults=1)
        self.records = [
            (str(folder / part.name), number, text)
            for part in manifest.parts
            for number, text in enumerate((folder / part.name).read_text().splitlines(), 1)
        ]
        (self.planted,) = [r for r in self.records if manifest.is_planted(Path(r[0]).name, r[1])]
        failing = WEATHER.job(context.textFile(str(folder))).filter(WEATHER.faulty).collect()
        self.keys = [key_of(output) for output in failing]
        self.year = next(key for key in self.keys if "/" not in key)
        ordinary = [record for record in self.records if record != self.planted]
        self.peers = [r for r in ordinary if self.groups(r) & set(self.keys) == {self.year}]
        self.stranger = next(r for r in ordinary if not self.groups(r) & set(self.keys))
        self.judge = Judge(context, WEATHER, folder, self.keys)

    @staticmethod
    def groups(record):
        return {key_of(pair) for pair in readings(record[2])}

    def cause(self, *records):
        return self.judge.problem([Answer.cause(self.year, records)], complete=False)

    def trace(self, *records):
        lines = {file: BitMap64(n for f, n, _ in records if f == file) for file, *_ in records}
        return self.judge.problem([Answer.trace(self.year, lines)], complete=False)


@pytest.fixture(scope="module")
def case(spark, tmp_path_factory):
    return WeatherCase(spark.sparkContext, tmp_path_factory.mktemp("weather"))


def test_a_minimal_cause_with_the_planted_record_is_right(case):
    assert case.cause(case.planted, case.peers[0]) is None


def test_records_that_do_not_fail_are_wrong(case):
    assert "do not fail" in case.cause(case.planted)
    assert "do not fail" in case.cause(case.planted, case.stranger)


def test_a_spare_record_is_wrong(case):
    assert case.cause(case.planted, case.peers[0], case.stranger) == "a record can be left out"


def test_the_right_text_at_the_wrong_line_is_wrong(case):
    misplaced = (*case.stranger[:2], case.peers[0][2])
    assert case.cause(case.planted, misplaced) == "its lines do not hold the reported text"


def test_a_record_named_twice_is_wrong(case):
    assert case.cause(case.planted, case.planted, case.peers[0]) is not None


def test_a_line_outside_the_input_is_wrong(case):
    file, line, text = case.planted
    for outside in [(file, 0, text), (file, 10**6, text), (f"{file}.other", line, text)]:
        assert "not in the input" in case.cause(outside, case.peers[0])


def test_a_failure_that_the_original_run_lacks_is_wrong(case):
    answer = Answer.cause("('ZZ', '1900')", [case.planted, case.peers[0]])
    assert "original run does not fail" in case.judge.problem([answer], complete=False)


def test_a_cause_with_no_planted_record_is_wrong(case, spark, tmp_path):
    datagen.generate(WEATHER.data, tmp_path, lines=2000, seed=1, faults=0)
    part = tmp_path / "part-00000.txt"
    texts = [case.planted[2], case.peers[0][2]]
    part.write_text("\n".join(texts + part.read_text().splitlines()[2:]) + "\n")
    answer = Answer.cause(case.year, [(str(part), n, text) for n, text in enumerate(texts, 1)])
    judge = Judge(spark.sparkContext, WEATHER, tmp_path, case.keys)
    assert judge.problem([answer], complete=False) == "it holds no planted record"


def test_a_trace_must_fail_but_need_not_be_minimal(case):
    assert case.trace(*case.records) is None
    assert "do not fail" in case.trace(*case.peers)


def test_every_cause_of_a_run_is_judged(case):
    right = Answer.cause(case.year, [case.planted, case.peers[0]])
    wrong = Answer.cause(case.year, [case.planted])
    assert "do not fail" in case.judge.problem([right, wrong], complete=False)
    assert case.judge.problem([], complete=False) == "no answer"


def test_a_claim_to_explain_every_failure_is_checked(case):
    year_only = Answer.cause(case.year, [case.planted, case.peers[0]])
    assert "no answer explains" in case.judge.problem([year_only], complete=True)


def test_answers_share_an_action_and_are_judged_once(case, spark):
    context = spark.sparkContext
    answers = [Answer.cause(case.year, [case.planted, peer]) for peer in case.peers[:2]]
    judge = Judge(context, WEATHER, Path(case.planted[0]).parent, case.keys)
    context.setLocalProperty("spark.jobGroup.id", "judge")
    judge.examine(answers)
    judge.examine(answers)
    context.setLocalProperty("spark.jobGroup.id", None)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    assert len(context.statusTracker().getJobIdsForGroup("judge")) == 1
