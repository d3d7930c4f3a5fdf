"""The recorded plans of all jobs, joined into one graph of operators. Rewrites never change it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from rowsift.core.errors import UsageError
from rowsift.dryrun.run import current
from rowsift.optimize.workflow import Fields, Job, Workflow
from rowsift.rdd.plan import Branch, Combiner, NotUnderstood, Plan, Shuffle, Sort, record
from rowsift.spark.classic import RDD, SparkContext


@dataclass(frozen=True)
class WorkflowOperator:
    """A pipe is the union of its branches. A sort and an opaque job are left to plain PySpark."""

    kind: Literal["input", "pipe", "group", "sort", "opaque"]
    job: str
    branches: tuple[Branch, ...] = ()
    combiner: Combiner | None = None
    partitions: int | None = None
    key: Fields = ()
    function: Callable[..., Any] | None = None
    """Of a sort or an opaque job: from one RDD for each branch to an RDD."""

    @property
    def is_plain_rdd(self) -> bool:
        return self.kind not in ("pipe", "group")


class Graph:
    """An operator's number is its origin, and comes after those that it reads."""

    def __init__(self, workflow: Workflow, context: SparkContext) -> None:
        self.jobs = {job.name: job for job in workflow.jobs}
        self.operators = [WorkflowOperator("input", name) for name in workflow.inputs]
        self.datasets = {name: number for number, name in enumerate(workflow.inputs)}
        self.opaque: dict[str, str] = {}
        """Why each of these jobs is never rewritten."""
        for job in workflow.jobs:
            self.datasets[job.name] = self._add_job(job, context)
        self.results = {name: self.datasets[name] for name in workflow.results}

    def paths(self, branches: Iterable[Branch]) -> Iterator[Branch]:
        """The same records, straight from the nearest operators that are not pipes."""
        for branch in branches:
            origin = self.operators[branch.origin]
            if origin.kind == "pipe":
                for before in self.paths(origin.branches):
                    yield Branch(before.origin, before.steps + branch.steps)
            else:
                yield branch

    def upstream(self, number: int) -> set[int]:
        return {path.origin for path in self.paths(self.operators[number].branches)}

    def label(self, number: int) -> str:
        job = self.operators[number].job
        groups = [
            n for n, own in enumerate(self.operators) if (own.job, own.kind) == (job, "group")
        ]
        return f"{job}#{groups.index(number) + 1}" if number in groups and groups[1:] else job

    def _add(self, operator: WorkflowOperator) -> int:
        self.operators.append(operator)
        return len(self.operators) - 1

    def _add_job(self, job: Job, context: SparkContext) -> int:
        read = [self.datasets[name] for name in job.reads.values()]
        try:
            plan = _recorded(job, context)
        except NotUnderstood as reason:
            self.opaque[job.name] = str(reason)
            branches = tuple(map(Branch, read))
            return self._add(WorkflowOperator("opaque", job.name, branches, function=_calling(job)))
        groupings = [n for n, stage in plan.stages.items() if isinstance(stage, Shuffle)]
        if job.keys and len(job.keys) != len(groupings):
            raise UsageError(
                f"job {job.name} groups {len(groupings)} times, and its annotation names"
                f" {len(job.keys)} keys"
            )
        keys, numbers = dict(zip(groupings, job.keys, strict=False)), dict(enumerate(read))

        def moved(branches: tuple[Branch, ...]) -> tuple[Branch, ...]:
            return tuple(Branch(numbers[branch.origin], branch.steps) for branch in branches)

        for origin, stage in plan.stages.items():
            branches = moved(stage.branches)
            if isinstance(stage, Sort):
                before = Branch(self._add(WorkflowOperator("pipe", job.name, branches)))
                operator = WorkflowOperator("sort", job.name, (before,), function=_sorting(stage))
            else:
                key = keys.get(origin, ())
                operator = WorkflowOperator(
                    "group", job.name, branches, stage.combiner, stage.partitions, key
                )
            numbers[origin] = self._add(operator)
        return self._add(WorkflowOperator("pipe", job.name, moved(plan.output)))


def _recorded(job: Job, context: SparkContext) -> Plan:
    dry = current()
    plan = record(partial(dry.result, job.function), list(job.reads), context)
    if dry.outputs:
        raise NotUnderstood("writes data of its own")
    return plan


def _sorting(stage: Sort) -> Callable[..., Any]:
    return lambda rdd: rdd.sortBy(stage.key, stage.ascending, stage.partitions)


def _calling(job: Job) -> Callable[..., Any]:
    def call(*rdds: RDD[Any]) -> RDD[Any]:
        result = job.function(**dict(zip(job.reads, rdds, strict=True)))
        if not isinstance(result, RDD):
            raise UsageError(f"job {job.name} must return an RDD, not {type(result).__name__}")
        return result

    return call
