"""A plan for a workflow: all that a rewrite can change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rowsift.optimize.graph import Graph
from rowsift.optimize.routing import Ranges

PackedJob = frozenset[str]
"""The user's jobs that run as one."""


class Settings(NamedTuple):
    """The configuration of one grouping. Those that share a shuffle differ in `combine` alone."""

    reducers: int | None = None
    """With none, the job's own number, or else as many as the tasks that feed the shuffle."""
    combine: bool = True
    buffer: int = 1 << 18
    """How many keys, or pairs if they are not combined, a task holds before it sends them."""
    compress: bool = False


@dataclass(frozen=True)
class WorkflowPlan:
    """Which jobs run as one, and how each grouping is partitioned and configured."""

    graph: Graph
    jobs: frozenset[PackedJob]
    local: frozenset[int] = frozenset()
    """The groupings that need no shuffle, since an earlier one has brought their keys together."""
    ranges: Mapping[int, Ranges] = field(default_factory=dict)
    settings: Mapping[int, Settings] = field(default_factory=dict)

    @staticmethod
    def unpacked(graph: Graph) -> WorkflowPlan:
        return WorkflowPlan(graph, frozenset(frozenset([name]) for name in graph.jobs))

    @property
    def shape(self) -> object:
        """Equal for plans that differ only in their settings."""
        return self.jobs, self.local, frozenset((n, r.field) for n, r in self.ranges.items())

    def merged(self, jobs: Iterable[PackedJob]) -> WorkflowPlan:
        parts = set(jobs)
        return replace(self, jobs=self.jobs - parts | {frozenset().union(*parts)})

    def members(self, job: PackedJob) -> list[str]:
        return [name for name in self.graph.jobs if name in job]

    def name(self, job: PackedJob) -> str:
        return "+".join(self.members(job))

    def in_order(self) -> list[PackedJob]:
        homes = {name: job for job in self.jobs for name in job}
        return list(dict.fromkeys(homes[name] for name in self.graph.jobs))

    def reads(self, job: PackedJob) -> set[str]:
        return {read for name in job for read in self.graph.jobs[name].reads.values()} - job

    def producers(self) -> dict[PackedJob, set[PackedJob]]:
        homes = {name: job for job in self.jobs for name in job}
        return {job: {homes[n] for n in self.reads(job) if n in homes} for job in self.in_order()}

    def is_map_only(self, job: PackedJob) -> bool:
        return all(
            operator.kind == "pipe" or number in self.local
            for number, operator in enumerate(self.graph.operators)
            if operator.job in job
        )


DEFAULTS = Settings()
