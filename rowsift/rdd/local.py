"""Run a plan in this process, on a few records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rowsift.core.failures import Identity, Outcome
from rowsift.core.tracebacks import raised_here
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Plan, Shuffle, Sort
from rowsift.rdd.stages import folding
from rowsift.rdd.stages.copies import private_copy

Given = Mapping[int, list[Any]]
"""By origin: an input's records, or (key, partial results) pairs that join a shuffle's own."""


def outcome(
    plan: Plan, given: Given, oracle: RddOracle, known: frozenset[Identity], survey: bool = False
) -> Outcome:
    """Run the plan, and tell which of the known failures it shows."""
    try:
        return oracle.outcome_among(run(plan, given), known, survey)
    except (Exception, SystemExit) as error:
        return raised_here(error).as_outcome(known)


def run(plan: Plan, given: Given, results: dict[int, list[Any]] | None = None) -> Iterator[Any]:
    """Run the plan, and give its outputs. `results` is filled with those of each stage."""
    results = {} if results is None else results
    readers = Counter(b.origin for stage in plan.stages.values() for b in stage.branches)
    readers.update(branch.origin for branch in plan.output)

    def records(branches: Iterable[Branch]) -> Iterator[Any]:
        for branch in branches:
            if branch.origin not in plan.stages:
                yield from branch.apply(private_copy(given.get(branch.origin, [])))
            elif readers[branch.origin] > 1:
                yield from branch.apply(private_copy(results[branch.origin]))
            else:
                yield from branch.apply(results[branch.origin])

    for origin, stage in plan.stages.items():
        if isinstance(stage, Sort):
            results[origin] = sorted(
                records(stage.branches), key=stage.key, reverse=not stage.ascending
            )
        else:
            results[origin] = shuffled(stage, records(stage.branches), given.get(origin, []))
    return records(plan.output)


def shuffled(stage: Shuffle, pairs: Iterable[Any], partials: list[Any]) -> list[Any]:
    """The results of a shuffle, from its pairs and from (key, partial results) pairs."""
    by_key: folding.ByKey = {}
    combiner = stage.combiner
    folding.fold_pairs(by_key, pairs, combiner)
    if partials:
        partials = private_copy(partials)
        if combiner:
            partials = [(key, part) for key, parts in partials for part in parts]
        folding.merge_partials(by_key, partials, folding.merge_function(combiner))
    return list(folding.shuffle_results(by_key.items(), combiner))
