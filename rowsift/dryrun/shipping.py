"""Send the guard along with every Python function that Spark is to call."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from rowsift.dryrun import bundle, loader, worker
from rowsift.spark import functions


class Shipping:
    def __init__(self, scratch: str, home: str, allowed: Collection[str]) -> None:
        self._wrapped = partial(loader.wrapped, scratch)
        # Nothing here is particular to one dry run, so that the next one finds the same workers.
        self._variables = {
            loader.CODE: bundle.for_workers(),
            worker.ALLOWED: " ".join(sorted(allowed)),
            worker.HOME: home,
        }
        self._environments: dict[frozenset[tuple[str, str]], Any] = {}
        self._undo: list[Callable[[], None]] = []

    def arguments(self, command: bytes, environment: Any, *others: Any) -> tuple[Any, ...]:
        """Those with which to make a function in the JVM, given PySpark's."""
        if not isinstance(environment, dict):  # It is ours already.
            return command, environment, *others
        return bytearray(self._wrapped(bytes(command))), self._environment(environment), *others

    def adopt(self, holder: Any) -> None:
        """Guard the functions within a JVM object that was made before the dry run."""
        for function in functions.held_by(holder):
            if not function.envVars().containsKey(loader.CODE):
                self._undo.append(functions.rewrite(function, self._wrapped, self._variables))

    def close(self) -> None:
        """A UDF or an RDD that outlives the dry run goes back to the ordinary workers."""
        for environment in self._environments.values():
            for name in self._variables:
                environment.remove(name)
        while self._undo:
            self._undo.pop()()

    def _environment(self, given: Mapping[str, str]) -> Any:
        if (key := frozenset(given.items())) not in self._environments:
            self._environments[key] = functions.environment({**given, **self._variables})
        return self._environments[key]
