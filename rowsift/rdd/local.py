"""Run a plan in this process, on a few records."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pyspark import cloudpickle
from pyspark.resultiterable import ResultIterable

from rowsift.core.failures import Identity, Outcome
from rowsift.core.tracebacks import raised_here
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Plan, Shuffle, Sort

Given = Mapping[int, list[Any]]
"""By origin: an input's records, or (key, partial results) pairs that join a shuffle's own."""


def copied(records: list[Any]) -> list[Any]:
    """Users' functions may change their arguments, so each run gets its own, as on Spark."""
    if all(type(record) is str for record in records):
        return records
    copies: list[Any] = pickle.loads(cloudpickle.dumps(records))
    return copies


def outcome(
    plan: Plan, given: Given, oracle: RddOracle, known: frozenset[Identity], survey: bool = False
) -> Outcome:
    try:
        return oracle.outcome_among(run(plan, given), known, survey)
    except Exception as error:
        return raised_here(error).as_outcome(known)


def run(plan: Plan, given: Given, results: dict[int, list[Any]] | None = None) -> Iterator[Any]:
    """The plan's outputs. `results` is filled with those of each stage."""
    results = {} if results is None else results
    readers = Counter(b.origin for stage in plan.stages.values() for b in stage.branches)
    readers.update(branch.origin for branch in plan.output)

    def records(branches: Iterable[Branch]) -> Iterator[Any]:
        for branch in branches:
            if branch.origin not in plan.stages:
                yield from branch.apply(copied(given.get(branch.origin, [])))
            elif readers[branch.origin] > 1:
                yield from branch.apply(copied(results[branch.origin]))
            else:
                yield from branch.apply(results[branch.origin])

    for origin, stage in plan.stages.items():
        if isinstance(stage, Sort):
            results[origin] = sorted(
                records(stage.branches), key=stage.key, reverse=not stage.ascending
            )
        else:
            results[origin] = _shuffle(stage, records(stage.branches), given.get(origin, []))
    return records(plan.output)


def _shuffle(stage: Shuffle, pairs: Iterable[Any], partials: list[Any]) -> list[Any]:
    by_key: dict[Any, Any] = {}
    combiner = stage.combiner
    if combiner is None:
        for key, value in pairs:
            by_key.setdefault(key, []).append(value)
        for key, values in copied(partials):
            by_key.setdefault(key, []).extend(values)
        return [(key, ResultIterable(values)) for key, values in by_key.items()]
    create, add, merge = combiner.create, combiner.add, combiner.merge
    for key, value in pairs:
        by_key[key] = add(by_key[key], value) if key in by_key else create(value)
    for key, parts in copied(partials):
        for part in parts:
            by_key[key] = merge(by_key[key], part) if key in by_key else part
    return list(by_key.items())
