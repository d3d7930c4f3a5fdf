"""Spare the rows whose one join partner has a misspelt key, and point to that partner.

Taking them out is a cure, and taking the partner out is none. Yet it is the partner that is wrong.
"""

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.text import counted
from rowsift.debugger.bad_fields import point_at
from rowsift.debugger.problem import Problem
from rowsift.spark.errors import SPARK_ERRORS

_MOST_NAMED = 5


def spares_stranded_rows(
    problem: Problem, failure: ObservedFailure, candidates: CandidateSet
) -> bool:
    """If there are any, this round ends. The next looks for culprits among the other rows."""
    if not problem.options.uses("guilt"):
        return False
    try:
        found = problem.backend.near_keys(failure, candidates)
    except SPARK_ERRORS:
        problem.meter.check()
        return False  # The search reads the keys of rows that the job may never parse.
    if not found:
        return False
    for near in found[:_MOST_NAMED]:
        name = problem.sources[origin_of(min(near.stranded[:1]))].name
        shared = f" ({near.rows:,} records have it)" * (near.rows > 1)
        point_at(
            problem,
            near.address,
            f"no row joins its key {near.key}{shared}, which leaves "
            f"{counted(len(near.stranded), 'record')} of {name} with {near.their_key} without a "
            "partner. One of the two spellings may need mending. No record is blamed for that.",
        )
    results = problem.results
    if others := len(found[_MOST_NAMED:]):
        results.note(f"The same goes for {counted(others, 'more key')}.")
    results.stranded = sum((near.stranded for near in found), Subset())
    results.is_settled = True
    results.verdicts.append("unexplained")
    return True
