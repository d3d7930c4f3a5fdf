"""A job's operators, by number and name, and how they are connected."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from rowsift.core.errors import UsageError
from rowsift.rdd.plan import Branch, NotUnderstood, Plan, record
from rowsift.rdd.plan.calls import Call, CallLog, operator_name
from rowsift.rdd.plan.model import Function, Step


@dataclass(frozen=True)
class Operator:
    number: int
    name: str
    site: str
    """The file and line of the call, or `input`."""

    def __repr__(self) -> str:
        return f"{self.number} {self.name}"


Which = Operator | int | str


class Operators(tuple[Operator, ...]):
    def __repr__(self) -> str:
        width = max(len(operator.name) for operator in self)
        return "\n".join(f"{each.number:>2} {each.name:<{width}}  {each.site}" for each in self)


class OperatorGraph:
    """The plan with its numbers: first the inputs, from 1, then the job's calls in their order."""

    def __init__(self, job: Callable[..., Any], inputs: Sequence[str], context: Any) -> None:
        log = CallLog(len(inputs) + 1)
        try:
            self.plan = record(job, inputs, context, log)
        except NotUnderstood as reason:
            if isinstance(reason.__cause__, UsageError):
                raise reason.__cause__ from None
            raise UsageError(
                f"the job cannot be followed record by record, since it {reason}"
            ) from reason
        self.inputs, self.calls = list(inputs), log.calls
        self.numbers = {origin: origin + 1 for origin in range(len(inputs))} | {
            call.origin: number for number, call in self.calls.items() if call.origin is not None
        }
        """Of each origin."""

    @property
    def operators(self) -> Operators:
        used = sorted({number for path in self._paths() for number in path})
        return Operators(map(self.operator, used))

    def operator(self, number: int) -> Operator:
        if number <= len(self.inputs):
            return Operator(number, self.inputs[number - 1], "input")
        call = self.calls[number]
        name = operator_name(call.method, _functions(call).values())
        following = self.calls.get(number + 1)
        if following and following.part:  # The last part gives the call's result, and has its name.
            name += f" part {call.part + 1}"
        return Operator(number, name, f"{PurePath(call.file).name}:{call.line}")

    def find(self, which: Which) -> int:
        """Find an operator by number, by name, or by the name of its method or function alone."""
        operators = self.operators
        wanted = str(which.number if isinstance(which, Operator) else which)
        found = [each for each in operators if wanted in (str(each.number), each.name)] or [
            each for each in operators if wanted in _words(each.name)
        ]
        if len(found) != 1:
            problem = "several operators are" if found else "no operator is"
            choices = ", ".join(map(repr, found or operators))
            raise UsageError(f"{problem} called {wanted}: choose from {choices}")
        return found[0].number

    def sinks(self) -> Iterator[tuple[int | None, Branch]]:
        """Each branch, with the origin of the stage that it feeds, or None for the output."""
        for origin, stage in self.plan.stages.items():
            yield from ((origin, branch) for branch in stage.branches)
        yield from ((None, branch) for branch in self.plan.output)

    def branches(self, number: int) -> list[Branch]:
        """The branches that give the records which leave an operator."""
        lanes = {
            step.mark[1]: Branch(branch.origin, branch.steps[:count])
            for _, branch in self.sinks()
            for count, step in enumerate(branch.steps, 1)
            if step.mark[0] == number
        }
        origins = [origin for origin, own in self.numbers.items() if own == number]
        return [lanes[lane] for lane in sorted(lanes)] or [Branch(origins[0])]

    def next_after(self, number: int) -> list[int]:
        return sorted({p[p.index(number) + 1] for p in self._paths() if number in p[:-1]})

    def from_here_on(self, number: int) -> set[int]:
        reached = {number}
        for path in self._paths():  # In the order of the stages, so one pass is enough.
            for before, after in pairwise(path):
                if before in reached:
                    reached.add(after)
        return reached

    def correct(self, number: int, functions: Function | Mapping[str, Function]) -> int:
        """Make the operator's call again with other functions. Gives its first part's number."""
        call = self.calls.get(number)
        own = _functions(call) if call else {}
        if call is None or not own:
            raise UsageError(f"operator {self.operator(number)} has no function to correct")
        if not isinstance(functions, Mapping):
            # One function serves only where the call has one, however often it is passed.
            same = len(set(map(id, own.values()))) == 1
            functions = dict.fromkeys(own, functions) if same else {}
        if not functions or functions.keys() - own or not all(map(callable, functions.values())):
            raise UsageError(
                f"operator {self.operator(number)} is corrected by a function,"
                f" or by a dict of functions for any of {', '.join(own)}"
            )
        arguments, first = call.arguments | dict(functions), number - call.part
        log = CallLog(first)
        again = record(lambda rdd: getattr(rdd, call.method)(**arguments), ["rdd"], log=log)
        self._adopt(again, log.calls)
        for part in log.calls:
            self.calls[part] = self.calls[part]._replace(arguments=arguments)
        return first

    def _adopt(self, again: Plan, calls: Mapping[int, Call]) -> None:
        branches = [*again.output, *(b for s in again.stages.values() for b in s.branches)]
        functions = {step.mark[0]: step.function for branch in branches for step in branch.steps}

        def corrected(step: Step) -> Step:
            return replace(step, function=functions.get(step.mark[0], step.function))

        def along(old: tuple[Branch, ...]) -> tuple[Branch, ...]:
            return tuple(Branch(b.origin, tuple(map(corrected, b.steps))) for b in old)

        stages = {}
        for origin, stage in self.plan.stages.items():
            call = calls.get(self.numbers[origin])
            new = again.stages[call.origin] if call and call.origin else stage
            stages[origin] = replace(new, branches=along(stage.branches))
        self.plan = Plan(stages, along(self.plan.output))

    def _paths(self) -> Iterator[list[int]]:
        for sink, branch in self.sinks():
            end = [] if sink is None else [self.numbers[sink]]
            yield [self.numbers[branch.origin], *(step.mark[0] for step in branch.steps), *end]


def _functions(call: Call) -> dict[str, Function]:
    return {
        name: value
        for name, value in call.arguments.items()
        if callable(value) and name != "zeroValue"
    }


def _words(name: str) -> list[str]:
    return [] if " part " in name else name.rstrip(")").replace("(", ", ").split(", ")
