"""Note the checkpoints of one run of a job, so that its plan can be followed through them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from pyspark.sql import DataFrame

from rowsift.dryrun.patching import replaced
from rowsift.dryrun.run import DryRun, Run
from rowsift.dryrun.state import thread
from rowsift.inputs.own_tables import before_checkpoints
from rowsift.spark.classic import ClassicFrame

_MOST = 8
"""A loop makes checkpoints because its plan would grow too large without them."""


@dataclass
class Checkpoints:
    _jobs: int = 0
    _made: list[tuple[DataFrame, DataFrame]] = field(default_factory=list)

    @property
    def are_few(self) -> bool:
        """Whether `undone` leaves none."""
        return len(self._made) <= _MOST

    @property
    def sources(self) -> list[DataFrame]:
        return [source for _, source in self._made]

    def are_all_of(self, run: Run) -> bool:
        """Whether it had no other actions. A checkpoint tells the driver nothing of the rows."""
        return self.are_few and run.own_actions == self._jobs

    def undone(self, frame: DataFrame) -> DataFrame:
        return before_checkpoints(frame, self._made[-_MOST:])

    @contextmanager
    def noted(self, dry: DryRun) -> Iterator[None]:
        with ExitStack() as patches:
            for name in ("checkpoint", "localCheckpoint"):
                noting = self._noting(getattr(ClassicFrame, name), dry)
                patches.enter_context(replaced(ClassicFrame, name, noting))
            yield

    def _noting(self, original: Callable[..., DataFrame], dry: DryRun) -> Callable[..., DataFrame]:
        guard = thread.guard

        @wraps(original)
        def method(source: DataFrame, /, *args: Any, **kwargs: Any) -> DataFrame:
            if thread.guard is not guard or thread.is_trusted:
                return original(source, *args, **kwargs)
            before = dry.actions_so_far()
            stored = original(source, *args, **kwargs)
            self._jobs += dry.actions_so_far() - before
            self._made.append((stored, source))
            return stored

        return method
