"""What becomes of a cause's records at each operator of an RDD plan, and which line is at fault."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pyspark.resultiterable import ResultIterable

from rowsift.core.addresses import origin_of
from rowsift.core.backend import ConfirmedCause, Way
from rowsift.core.code import Code, in_file
from rowsift.core.report import STEP_VALUES, StepValues
from rowsift.core.subset import Subset
from rowsift.core.text import summarize
from rowsift.inputs.records import RecordSource
from rowsift.rdd import local
from rowsift.rdd.in_process import records_of
from rowsift.rdd.plan import Branch, Plan, Shuffle, Sort
from rowsift.rdd.plan.calls import Call, operator_name
from rowsift.rdd.sandbox import NoResult, Sandbox
from rowsift.search.ranking import oddness_of_rows

_AROUND = 16
_MOST_OUTPUTS = 64


class _Prefix(NamedTuple):
    """An operator, and the plan that ends with it."""

    label: str
    plan: Plan
    call: Call | None

    @property
    def code(self) -> Code | None:
        return self.call and in_file(self.call.file, self.call.line, self.call.method)


def plan_way(
    sandbox: Sandbox,
    calls: Mapping[int, Call],
    sources: Sequence[RecordSource],
    case: ConfirmedCause,
) -> Way:
    """The steps end at an operator that crashes."""
    records, prefixes = records_of(sources, case.records), list(_prefixes(sandbox.plan, calls))
    steps: list[StepValues] = []
    for position, prefix in enumerate(prefixes):
        origins = sorted(_inputs_of(prefix.plan, prefix.plan.output))
        step = StepValues(prefix.label, [], False, code=prefix.code, origins=origins)
        try:
            values = sandbox.call(_outputs, sandbox.plan, position, records)
        except NoResult:
            steps.append(replace(step, crashed=True, excerpts=[]))
            return Way(steps, prefix.code if case.failure.is_crash else None)
        shown, more = values[:STEP_VALUES], len(values) > STEP_VALUES
        # A join is made of several operators, of which only the last gives what the user sees.
        is_inner = prefix.call is not None and any(
            call.part == prefix.call.part + 1 and calls.get(number - 1) is prefix.call
            for number, call in calls.items()
        )
        brief = None if is_inner else shown + ["..."] * more
        steps.append(replace(step, values=shown, more=more, excerpts=brief))
    if case.failure.is_crash or not case.culprits:
        return Way(steps, None)
    return Way(steps, _reading_code(sandbox, prefixes, sources, case))


def _reading_code(
    sandbox: Sandbox, prefixes: list[_Prefix], sources: Sequence[RecordSource], case: ConfirmedCause
) -> Code | None:
    """The first step that makes an odd number of the culprit, or else the first that reads it."""
    culprit = case.culprits[:1]
    origin = origin_of(min(culprit))
    own = [
        position
        for position, (_, plan, _) in enumerate(prefixes)
        if plan.output[0].origin == origin and plan.output[0].steps[-1].kind != "filter"
    ]
    source = next(source for source in sources if source.origin == origin)
    [(block, _)] = (
        culprit.by_block()
    )  # Its block is read already, and the rest of the input is not.
    around = Subset.of_blocks([(block, len(source.block(block)))]).around(min(culprit), _AROUND)
    records = source.values(culprit) + source.values(around - case.suspects)
    try:
        odd = sandbox.call(_first_with_odd_number, sandbox.plan, own, origin, records)
    except NoResult:
        odd = None
    return prefixes[own[0] if odd is None else odd].code if own else None


def _first_with_odd_number(
    plan: Plan, positions: list[int], origin: int, records: list[Any]
) -> int | None:
    """The first record is the culprit, and the others are ordinary."""
    prefixes = list(_prefixes(plan, {}))
    for position in positions:
        [branch] = prefixes[position].plan.output
        alone = Plan({}, (branch,))
        own, others = (
            [list(_numbers(out)) for out in local.run(alone, {origin: some})][:_MOST_OUTPUTS]
            for some in (records[:1], records[1:])
        )
        if max(oddness_of_rows(own, others), default=0) > 1:
            return position
    return None


def _numbers(value: Any) -> Iterator[float | None]:
    if isinstance(value, tuple | list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
    elif value is None or isinstance(value, int | float):
        yield value


def _outputs(plan: Plan, position: int, records: local.Given) -> list[str]:
    prefix = list(_prefixes(plan, {}))[position].plan
    return [summarize(_plain(out)) for out in local.run(prefix, records)]


def _prefixes(plan: Plan, calls: Mapping[int, Call]) -> Iterator[_Prefix]:
    done: dict[int, Shuffle | Sort] = {}
    of_stages = {call.origin: call for call in calls.values()}

    def along(branches: Iterable[Branch]) -> Iterator[_Prefix]:
        for branch in branches:
            for count, step in enumerate(branch.steps, 1):
                label = operator_name(step.kind, [step.function])
                ending = Plan(dict(done), (Branch(branch.origin, branch.steps[:count]),))
                yield _Prefix(label, ending, calls.get(step.mark[0]))

    for origin, stage in plan.stages.items():
        yield from along(stage.branches)
        done[origin] = stage
        label = "sort"
        if isinstance(stage, Shuffle):
            label = "combine by key" if stage.combiner else "group by key"
        yield _Prefix(label, Plan(dict(done), (Branch(origin),)), of_stages.get(origin))
    yield from along(plan.output)


def _inputs_of(plan: Plan, branches: Iterable[Branch]) -> set[int]:
    origins = {branch.origin for branch in branches}
    for origin in reversed(plan.stages):
        if origin in origins:
            origins |= {branch.origin for branch in plan.stages[origin].branches}
    return origins - set(plan.stages)


def _plain(value: Any) -> Any:
    if isinstance(value, ResultIterable):
        return [_plain(item) for item in value]
    return tuple(map(_plain, value)) if type(value) is tuple else value
