"""How our reproduction of BigSift agrees with the paper, subject by subject."""

from collections.abc import Mapping

import pandas as pd

from harness.methods import ROLES
from harness.tables import published
from harness.tables.inputs import mean_by_subject
from harness.tables.runs import ANSWER, Runs
from harness.tables.statistics import Statistic

MARGIN = 1.25
"""Two figures agree if neither is more than this many times the other."""
_FEWEST_TO_RANK = 3


def paper_per_job(subject: str, time: str, column: str) -> Statistic:
    """The paper's `dd_s` or `bigsift_s` over its job, in the form of one of our columns.

    The paper gives no time for its first run with lineage, so that is taken to be the plain job's.
    """
    alone = published.figure(subject, time) / published.figure(subject, "job_s")
    return Statistic(alone.value + 1) if column == ANSWER else alone


def paper_speedup(subject: str, column: str) -> Statistic:
    if column != ANSWER:
        return published.figure(subject, "speedup")
    return paper_per_job(subject, "dd_s", column) / paper_per_job(subject, "bigsift_s", column)


def averaged(subjects: Mapping[str, object]) -> list[str]:
    """The subjects that a mean is over: the paper's, unless the run has none of them."""
    return [name for name in subjects if name in published.subjects()] or list(subjects)


def mean_over_subjects(by_subject: Mapping[str, Statistic]) -> Statistic:
    return mean_by_subject({name: by_subject[name] for name in averaged(by_subject)})


def speedup_pairs(runs: Runs, column: str) -> dict[str, tuple[Statistic, Statistic]]:
    """By subject of the paper: its speed-up, and that of our reproduction."""
    return {
        name: (paper_speedup(name, column), own.mean_speedup(ROLES.published, column))
        for name, own in runs.by_name().items()
        if name in published.subjects()
    }


def agrees(theirs: float, ours: float) -> bool:
    return 1 / MARGIN <= ours / theirs <= MARGIN


def rank_correlation(pairs: Mapping[str, tuple[Statistic, Statistic]]) -> float | None:
    """Spearman's, over the subjects that have a figure."""
    values = [(theirs.value, ours.value) for theirs, ours in pairs.values() if ours.known]
    if len(values) < _FEWEST_TO_RANK:
        return None
    return float(pd.DataFrame(values).corr("spearman").iloc[0, 1])


def gap(theirs: float, ours: float) -> str:
    """In words, such as `13 times higher`."""
    factor, side = (ours / theirs, "higher") if ours > theirs else (theirs / ours, "lower")
    return f"{factor:,.{int(factor < 9.95)}f} times {side}"
