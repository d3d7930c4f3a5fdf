"""The test oracle: it says which outputs of a job are wrong."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from rowsift.core.errors import OracleDoesNotApply
from rowsift.core.failures import Identity, ObservedFailure, Outcome

Test = Callable[[Any], Any]
"""A user's function of one output."""


class Oracle(ABC):
    """Computes a job's result in full, and tests its outputs."""

    @staticmethod
    @abstractmethod
    def accepts(result: Any) -> bool:
        """Whether this class can test such a result."""

    @abstractmethod
    def failures(self, result: Any) -> list[ObservedFailure]:
        """The wrong outputs of the full run. If the job crashes, this raises its error."""

    @abstractmethod
    def outcome(self, result: Any, known: frozenset[Identity], survey: bool) -> Outcome:
        """Which of the `known` failures the result of a probe shows.

        Without `survey`, the outcome may leave out the keys of the outputs that pass.
        """

    @abstractmethod
    def rejects_key(self, key: Any) -> bool:
        """Whether an output with this key is wrong whatever else it holds."""

    def small_probe_settings(self) -> Mapping[str, str]:
        """Spark settings under which a result of a few records is computed sooner."""
        return {}


def compile_test(test: Test | str, option: str) -> Test:
    """Turn a Python expression over `out` into a function. A function is returned as it is."""
    if not isinstance(test, str):
        return test
    try:
        compile(test.strip(), option, "eval")
    except SyntaxError as error:
        problem = f"{option} is not a Python expression: {error.msg} in {test!r}"
        raise OracleDoesNotApply(problem) from None
    function: Test = eval(f"lambda out: (\n{test}\n)", {"math": math})
    return function
