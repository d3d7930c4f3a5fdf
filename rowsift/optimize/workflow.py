"""How users describe a workflow: ordinary jobs, linked by the names of their data sets."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from rowsift.core.errors import UsageError

Fields = tuple[str, ...]
Bounds = tuple[Any, Any]


class Job:
    """A function from RDDs to an RDD, which becomes the data set `name` (the function's own).

    Each required parameter gets the data set of its name, or the one that `reads` gives for it.
    `key` names the fields of the job's grouping key, and `keys` does so for each of several
    groupings. A field has the same name in two jobs only if its value passes on unchanged.
    `keeps={"day": (10, 20)}` says that the job first drops all records outside these bounds.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None = None,
        *,
        reads: Mapping[str, str] | None = None,
        key: str | Sequence[str] = (),
        keys: Sequence[str | Sequence[str]] = (),
        keeps: Mapping[str, Bounds] | None = None,
    ) -> None:
        if not callable(function):
            raise UsageError(f"a job must be a function, unlike {function!r}")
        self.function = function
        self.name: str = name or str(getattr(function, "__name__", ""))
        if not isinstance(self.name, str) or not self.name.isidentifier():
            raise UsageError(f"a job needs a name of letters, digits and _, unlike {self.name!r}")
        if key and keys:
            raise UsageError(f"job {self.name} has both key and keys")
        self.reads = self._bound(reads or {})
        self.keys = tuple(map(self._fields, [key] if key else keys))
        self.keeps = {field: self._bounds(field, given) for field, given in (keeps or {}).items()}

    def _bound(self, reads: Mapping[str, str]) -> dict[str, str]:
        signature = inspect.signature(self.function)
        bound = {
            name: name
            for name, own in signature.parameters.items()
            if own.default is own.empty and own.kind not in (own.VAR_KEYWORD, own.VAR_POSITIONAL)
        } | dict(reads)
        try:
            signature.bind(**bound)
        except TypeError as error:
            raise UsageError(f"job {self.name} does not fit what it reads: {error}") from None
        if not bound:
            raise UsageError(f"job {self.name} reads no data set")
        return bound

    def _fields(self, key: str | Sequence[str]) -> Fields:
        fields = tuple(key) if isinstance(key, tuple | list) else (key,)
        names = tuple(field for field in fields if isinstance(field, str))
        if len(set(names)) < len(fields):
            raise UsageError(f"the key of job {self.name} must be distinct names, unlike {key!r}")
        return names

    def _bounds(self, field: str, bounds: Bounds) -> Bounds:
        try:
            low, high = bounds
            if low is None or high is None or low <= high:
                return low, high
        except (TypeError, ValueError):
            pass
        raise UsageError(f"job {self.name} must keep {field} within (low, high), not {bounds!r}")


class Workflow:
    """A set of jobs, given in any order. Its results are by default what no job reads."""

    def __init__(
        self, jobs: Iterable[Job | Callable[..., Any]], results: Sequence[str] | None = None
    ) -> None:
        named: dict[str, Job] = {}
        for given in jobs:
            job = given if isinstance(given, Job) else Job(given)
            if named.setdefault(job.name, job) is not job:
                raise UsageError(f"two jobs are named {job.name}")
        reads = {name: list(job.reads.values()) for name, job in named.items()}
        try:
            order = list(TopologicalSorter(reads).static_order())
        except CycleError as error:
            raise UsageError(f"the jobs form a cycle: {' -> '.join(error.args[1])}") from None
        if results is None:
            results = [name for name in named if not any(name in own for own in reads.values())]
        self.results = tuple(dict.fromkeys([results] if isinstance(results, str) else results))
        if not self.results:
            raise UsageError("a workflow needs at least one job and one result")
        for name in self.results:
            if name not in named:
                raise UsageError(f"no job makes the result {name}")
        needed = set(self.results)
        for name in reversed(order):
            if name in needed:
                needed.update(reads.get(name, ()))
        self.jobs = tuple(named[name] for name in order if name in named and name in needed)
        """Those that a result needs, each after those that it reads."""
        self.inputs = tuple(name for name in order if name not in named and name in needed)

    def check_inputs(self, given: Collection[str]) -> None:
        for job in self.jobs:
            if job.name in given:
                raise UsageError(f"{job.name} is the name of both an input and a job")
            for name in job.reads.values():
                if name in self.inputs and name not in given:
                    raise UsageError(f"job {job.name} reads {name}, which is no input and no job")
        for name in given:
            if name not in self.inputs:
                raise UsageError(f"no job reads the input {name}")
