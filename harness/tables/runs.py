"""The rows of a result file, and the statistics that tables and figures draw from them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import subjects
from harness.methods import PLAIN_JOB, ROLES, in_order, stops_at_first_cause
from harness.tables import inputs, published
from harness.tables.statistics import Statistic, geomean_of_seeds, of_repeats
from rowsift import SAMPLING

_ORDER = {
    "cluster": ["single", "local", "standalone"],
    "sweep": ["size", "position", "faults", "cause_size"],
    "without": [""],
}
ANSWER = "answer_with_first_run_s"
"""A column that is worked out: the first run, the search for a cause, and deciding guilt."""
ANSWER_ALONE = "answer_after_first_run_s"
_WITH_GUILT = {ANSWER: "total_s", ANSWER_ALONE: "debug_s"}
# What would have gone on growing, had a run not timed out.
_CUT_OFF = {"debug_s", "answer_s", "total_s", "probes", "spark_jobs", "actions", *_WITH_GUILT}
# The column that each sweep of the scaling experiment varies.
SWEPT = {"size": "scale", "position": "position", "faults": "faults", "cause_size": "cause_size"}


def title(subject: str) -> str:
    """A subject's `TITLE`. A result file may also name a workload, or a subject that has gone."""
    try:
        return subjects.find(subject).title
    except ValueError:
        return subject.replace("_", " ").title()


def _cut_off_before_all(rows: pd.DataFrame) -> pd.Series:
    """Which runs were to explain every failing output, and ran out of time.

    Such a run has status `ok` if it found a first cause. In the first release's files, that the
    experiment asked for all causes shows only in a run that explained several outputs.
    """
    explained = rows["explain_all_s"].notna()
    if "explain_all" in rows:
        asked = rows["explain_all"].eq(True)
    else:
        may_be_asked = ~rows["method"].isin(filter(stops_at_first_cause, rows["method"].unique()))
        asked = may_be_asked & (may_be_asked & explained & (rows["failures"] > 1)).any()
    return asked & ~explained & (rows["status"] != "error") & (rows["method"] != PLAIN_JOB)


@dataclass(frozen=True)
class Runs:
    """Some rows of a result file."""

    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path) -> Runs:
        rows = pd.read_csv(path, dtype=dict.fromkeys(["subject", "method", *_ORDER], str))
        if "explain_all_s" in rows:
            rows["all_cut_off"] = _cut_off_before_all(rows)
            bound = rows["timeout_s"] - rows["capture_s"]
            rows["explain_all_s"] = rows["explain_all_s"].mask(rows.all_cut_off, bound)
        return cls(rows.fillna({"without": ""}))

    def where(self, **values: Any) -> Runs:
        rows = self.rows
        for column, value in values.items():
            rows = rows[rows[column] == value]
        return Runs(rows)

    def headline(self) -> Runs:
        """The runs on the headline cluster."""
        return self.where(cluster="local").with_inputs_apart()

    def with_inputs_apart(self) -> Runs:
        """Each input of a subject gets a name of its own under `subject`. See `inputs`."""
        if not self.has("input"):
            return self
        return Runs(inputs.named_apart(self.rows))

    def title_of(self, name: str) -> str:
        """The subject's title, and what tells this input from its others."""
        own = self.where(subject=name)
        settings = own.distinct(inputs.DIFFERENCE) if own.has(inputs.DIFFERENCE) else []
        return ", ".join([title(inputs.subject_of(name)), *settings])

    def of_the_paper(self) -> Runs:
        """The headline runs of the suite that holds the paper's subjects."""
        rows = self.headline().rows
        return Runs(rows[rows.get("suite", pd.Series("", rows.index)) != subjects.EVERYDAY])

    def has(self, column: str) -> bool:
        """Whether any run has a value there. Older result files lack some columns."""
        return column in self.rows and bool(self.rows[column].notna().any())

    def by_name(self) -> dict[str, Runs]:
        return {subject: self.where(subject=subject) for subject in self.distinct("subject")}

    def distinct(self, column: str) -> list[Any]:
        """A column's values in a fixed order: subjects as in the paper, and new values last."""
        present = set(self.rows[column].dropna())
        if column == "method":
            return in_order(present)
        first = published.subjects() if column == "subject" else _ORDER.get(column, [])
        return [value for value in first if value in present] + sorted(present - set(first))

    def debuggers(self) -> list[str]:
        """The methods that begin with a full run, so that their debug times compare."""
        others = (PLAIN_JOB, ROLES.engine, *SAMPLING)
        return [name for name in self.distinct("method") if name not in others]

    def samplers(self) -> list[str]:
        return [name for name in self.distinct("method") if name in SAMPLING]

    def without_misses(self) -> Runs:
        """The runs that found a cause, or sought none."""
        return Runs(self.rows[self.rows["found_records"] != 0])

    def variants(self) -> list[tuple[str, str]]:
        """The (method, switch turned off) pairs of an ablation, each whole method first."""
        return [
            (method, without)
            for method in self.debuggers()
            for without in self.where(method=method).distinct("without")
        ]

    def estimate(self, column: str) -> Statistic:
        """The column's median and range over these runs."""
        values, cut_off, raised = self._measured(column)
        return of_repeats(
            values[~raised & ~cut_off].dropna().tolist(),
            values[cut_off].dropna().tolist(),
            errors=int(raised.sum()),
        )

    def _measured(self, column: str) -> tuple[pd.Series, pd.Series, pd.Series]:
        """The column's values, which of them are only bounds, and which runs ended in an error."""
        status = self.rows.get("status", pd.Series("ok", self.rows.index))
        if column == "explain_all_s":
            cut_off = self.rows["all_cut_off"]
        else:
            cut_off = (status == "timeout") & (column in _CUT_OFF)
        if column not in _WITH_GUILT:
            return self.rows[column], cut_off, status == "error"
        guilt = self.rows["blame_s"].fillna(0) if self.has("blame_s") else 0
        return self.rows[_WITH_GUILT[column]] + guilt, cut_off, status == "error"

    def by_repeat(self, method: str, column: str) -> dict[int, Statistic]:
        own = self.where(method=method)
        return {
            repeat: Statistic(errors=1) if raised else Statistic(value, maybe_higher=bool(cut_off))
            for repeat, value, cut_off, raised in zip(
                own.rows["repeat"], *own._measured(column), strict=True
            )
        }

    def mean_ratio(self, above: tuple[str, str], below: tuple[str, str]) -> Statistic:
        """One (method, column) over another on the same seed, as a geometric mean over seeds."""
        tops, bottoms = self.by_repeat(*above), self.by_repeat(*below)
        return geomean_of_seeds([tops[seed] / bottoms[seed] for seed in tops if seed in bottoms])

    def mean_per_job(self, method: str, column: str) -> Statistic:
        return self.mean_ratio((method, column), (PLAIN_JOB, "total_s"))

    def mean_speedup(self, method: str, column: str) -> Statistic:
        return self.mean_ratio((ROLES.baseline, column), (method, column))

    def of(self, method: str, column: str) -> Statistic:
        return self.where(method=method).estimate(column)

    def records(self) -> Statistic:
        """The size of the input, which even a run that ended in an error knows."""
        return Statistic(float(self.rows["input_records"].max()))

    def by_records(self) -> dict[float, Runs]:
        scaled = (self.where(scale=scale) for scale in self.distinct("scale"))
        return {runs.records().value: runs for runs in scaled}

    def job(self) -> Statistic:
        return self.of(PLAIN_JOB, "total_s")

    def per_job(self, method: str, column: str) -> Statistic:
        return self.of(method, column) / self.job()
