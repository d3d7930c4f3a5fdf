"""The tables of the experiment on what each question costs."""

from dataclasses import dataclass

from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import TARGET_COLUMNS, all_of, at_most

MOST_RUNS = 4

_TITLES = {
    "field": "Which field and line: one absurd amount",
    "cents": "Which rows: one source sends cents",
    "loaded_twice": "Which rows: a file loaded twice",
    "bot": "Which rows: a bot inflates a count",
    "null_in_filter": "Why missing: a filter on a null",
    "misspelt_key": "Why missing: a misspelt key",
    "below_the_top": "Why missing: not in the top 100",
    "empty_result": "Why missing: an empty result",
    "one_change": "What changed: one amount",
    "changed_source": "What changed: one source",
    "count_guard": "A failed check on a count",
    "hot_key": "Skew in a window",
}
_FORMATS = {"csv": "CSV", "parquet": "Parquet"}


@dataclass(frozen=True)
class QuestionResult:
    """The runs of one case in one format."""

    label: str
    runs: Runs

    def per_job(self, column: str) -> Statistic:
        return self.runs.estimate(column) / self.runs.estimate("job_s")


def by_question(runs: Runs) -> list[QuestionResult]:
    return [
        QuestionResult(f"{_TITLES[case]} ({_FORMATS[kind]})", Runs(own))
        for (case, kind), own in runs.rows.groupby(["case", "format"], sort=False)
    ]


def questions(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            each.label,
            *map(each.runs.estimate, ("planted_records", "job_s", "answer_s", "spark_jobs")),
            *map(each.per_job, ("answer_s", "total_s")),
        ]
        for each in by_question(runs)
    ]
    return ResultTable(
        f"Each question on {runs.records().value:,.0f} payments. The time after the first run"
        " includes the report. A comparison's first run is of both versions, and the search"
        f" for skew has none. Spark jobs are those of the search. Counts are medians."
        f" {medians_caption(runs)}",
        [
            TableColumn("Question"),
            count("Rows at fault"),
            seconds("Job"),
            seconds("After the first run"),
            count("Spark jobs", ranged=True),
            ratio("After the first run / job"),
            ratio("Whole call / job"),
        ],
        rows,
    )


def questions_targets(runs: Runs) -> ResultTable:
    right = runs.rows["correct"].eq(True)
    rows = [all_of("Right answers", int(right.sum()), len(right))]
    rows += [at_most(each.label, MOST_RUNS, each.per_job("answer_s")) for each in by_question(runs)]
    caption = "The time from the first run to each answer, in runs of its job, against the target."
    return ResultTable(caption, TARGET_COLUMNS, rows)
