"""Rows of a table that hold a measured ratio against its target."""

from harness.tables.statistics import Statistic
from harness.tables.table import TIMES, Cell, TableColumn, mean_ratio, ratio

TARGET_COLUMNS = [
    TableColumn("Measure"),
    TableColumn("Target"),
    ratio("Measured"),
    TableColumn("Met"),
]
TARGET_COLUMNS_WITH_INTERVAL = [*TARGET_COLUMNS[:2], mean_ratio("Measured"), TARGET_COLUMNS[3]]
_UNKNOWN, _LEFT_OPEN = "unknown", "left open by its interval"


def at_least(measure: str, limit: float, measured: Statistic) -> list[Cell]:
    met = measured.value >= limit
    in_doubt = measured.maybe_lower if met else measured.maybe_higher
    verdict = _verdict(measured, met, in_doubt)
    if verdict != _UNKNOWN and measured.low < limit <= measured.high:
        verdict = _LEFT_OPEN
    return [measure, f"at least {limit:g}{TIMES}", measured, verdict]


def at_most(measure: str, limit: float, measured: Statistic) -> list[Cell]:
    verdict = verdict_at_most(measured, limit)
    if verdict != _UNKNOWN and measured.low <= limit < measured.high:
        verdict = _LEFT_OPEN
    return [measure, f"at most {limit:g}{TIMES}", measured, verdict]


def all_of(measure: str, good: int, total: int) -> list[Cell]:
    return [measure, "all", f"{good} of {total}", "yes" if good == total else "no"]


def verdict_at_most(measured: Statistic, limit: float) -> str:
    """By its value alone, which suits a median: its range is no interval."""
    met = measured.value <= limit
    return _verdict(measured, met, measured.maybe_higher if met else measured.maybe_lower)


def _verdict(measured: Statistic, met: bool, in_doubt: bool) -> str:
    if not measured.known or in_doubt or (met and measured.coverage):
        return _UNKNOWN
    return "yes" if met else "no"
