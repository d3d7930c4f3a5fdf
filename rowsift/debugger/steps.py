"""What becomes of a cause's records at each operator of the job."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyspark.resultiterable import ResultIterable
from pyspark.sql import DataFrame

from rowsift.core.report import Step
from rowsift.core.subset import Subset
from rowsift.debugger.engine import SparkEngine
from rowsift.debugger.methods.inquiry import Inquiry
from rowsift.debugger.prober import given
from rowsift.rdd import local
from rowsift.rdd.oracle import summarize
from rowsift.rdd.plan import Branch, Plan, Replicas, Shuffle, Sort
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.sql.keys import WRAPPERS
from rowsift.sql.oracle import shown

_VALUES = 6
_MOST_OPERATORS = 24
_UNCHANGING = WRAPPERS | {"LocalLimit", "Sort"}


def steps(inquiry: Inquiry, cause: Subset) -> list[Step]:
    """The list ends at an operator that crashes. A black box has none."""
    if inquiry.plan is not None:
        walk = _of_plan(Replicas(inquiry.plan), given(inquiry.record_sources, cause))
    else:
        walk = _of_query(inquiry.engine, cause)
    found: list[Step] = []
    label = None
    try:
        for label, values in walk:
            listed = list(values)
            found.append(Step(label, listed[:_VALUES], len(listed) > _VALUES))
            label = None
    except Exception:
        if label is not None:
            found.append(Step(label, [], more=False, crashed=True))
    return found


def operator_name(method: str, functions: Iterable[Any]) -> str:
    """Such as `map(parse)`. Functions without a name are left out."""
    names = (getattr(function, "__name__", "<lambda>") for function in functions)
    listed = ", ".join(dict.fromkeys(name for name in names if name != "<lambda>"))
    return f"{method}({listed})" if listed else method


def _of_plan(plans: Replicas, records: local.Given) -> Iterator[tuple[str, Iterable[str]]]:
    def outputs(position: int) -> Iterator[str]:
        _, beginning = list(_beginnings(plans()))[position]
        yield from (summarize(_plain(out)) for out in local.run(beginning, records))

    for position, (label, _) in enumerate(_beginnings(plans())):
        yield label, outputs(position)


def _beginnings(plan: Plan) -> Iterator[tuple[str, Plan]]:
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


def _of_query(engine: SparkEngine, cause: Subset) -> Iterator[tuple[str, Iterable[str]]]:
    def rows(node: Node) -> Iterator[str]:
        with settings.using(engine.spark, settings.TINY_QUERIES):
            frame = node.frame(engine.spark)
            collected = frame.limit(_VALUES + 1).collect()
        for row in collected:
            yield ", ".join(f"{n}={shown(v)}" for n, v in zip(frame.columns, row, strict=True))

    result = engine.call(cause)
    if isinstance(result, DataFrame):
        operators = [node for node in _upwards(Node.of(result)) if not _only_renames(node)]
        for node in operators[-_MOST_OPERATORS:]:
            yield node.label(), rows(node)


def _upwards(node: Node) -> Iterator[Node]:
    if node.origin is None and node.origins:
        for child in node.children:
            yield from _upwards(child)
        yield node


def _only_renames(node: Node) -> bool:
    # A join without a condition is the first half of one that a filter completes.
    is_product = node.kind == "Join" and node.join_condition() is None
    return node.kind in _UNCHANGING or is_product or node.is_renaming()
