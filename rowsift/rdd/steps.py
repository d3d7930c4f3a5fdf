"""What becomes of a cause's records at each operator of an RDD plan."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyspark.resultiterable import ResultIterable

from rowsift.core.backend import OperatorOutputs
from rowsift.core.text import summarize
from rowsift.rdd import local
from rowsift.rdd.plan import Branch, Plan, Shuffle, Sort
from rowsift.rdd.plan.calls import operator_name
from rowsift.rdd.sandbox import Sandbox


def plan_steps(sandbox: Sandbox, records: local.Given) -> Iterator[OperatorOutputs]:
    """Give each operator's name, and what it makes of the records."""

    def outputs(position: int) -> Iterator[str]:
        yield from sandbox.call(_outputs, sandbox.plan, position, records)

    for position, (label, _) in enumerate(_prefixes(sandbox.plan)):
        yield label, outputs(position)


def _outputs(plan: Plan, position: int, records: local.Given) -> list[str]:
    _, prefix = list(_prefixes(plan))[position]
    return [summarize(_plain(out)) for out in local.run(prefix, records)]


def _prefixes(plan: Plan) -> Iterator[tuple[str, Plan]]:
    """For each operator: its name, and the plan that ends with it."""
    done: dict[int, Shuffle | Sort] = {}

    def along(branches: Iterable[Branch]) -> Iterator[tuple[str, Plan]]:
        for branch in branches:
            for count, step in enumerate(branch.steps, 1):
                label = operator_name(step.kind, [step.function])
                yield label, Plan(dict(done), (Branch(branch.origin, branch.steps[:count]),))

    for origin, stage in plan.stages.items():
        yield from along(stage.branches)
        done[origin] = stage
        label = "sort"
        if isinstance(stage, Shuffle):
            label = "combine by key" if stage.combiner else "group by key"
        yield label, Plan(dict(done), (Branch(origin),))
    yield from along(plan.output)


def _plain(value: Any) -> Any:
    if isinstance(value, ResultIterable):
        return [_plain(item) for item in value]
    return tuple(map(_plain, value)) if type(value) is tuple else value
