"""Test the outputs of an RDD job. This runs on executors as well as on the driver."""

import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from rowsift.core.errors import UsageError
from rowsift.core.failures import UNKEYED, Identity, Outcome, Sighting

Test = Callable[[Any], Any]

ORACLE_RAISED: Identity = ("oracle",)


def summarize(value: Any) -> str:
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 200
    brief.maxtuple = brief.maxlist = brief.maxdict = 12
    return brief.repr(value)


def as_function(test: Test | str, option: str) -> Test:
    """`test` itself, or the function of `out` that a Python expression describes."""
    if not isinstance(test, str):
        return test
    try:
        compile(test.strip(), option, "eval")
    except SyntaxError as error:
        raise UsageError(f"{option} is not a Python expression: {error.msg} in {test!r}") from None
    function: Test = eval(f"lambda out: (\n{test}\n)", {"math": math})
    return function


class _Untouchable:
    def _refuse(self, *_: Any) -> NoReturn:
        raise TypeError

    __bool__ = __eq__ = __ne__ = __repr__ = _refuse


@dataclass(frozen=True)
class Oracle:
    faulty: Test | None
    key: Test | None = None

    def identify(self, out: Any) -> tuple[Identity, Any]:
        if self.key is not None:
            key = self.key(out)
        elif isinstance(out, tuple) and len(out) == 2:
            key = out[0]
        else:
            return UNKEYED, None
        try:
            hash(key)
        except TypeError:
            return ("output", repr(key)), key
        return ("output", key if key == key else repr(key)), key  # NaN is not equal to itself.

    def rejects_key(self, key: Any) -> bool:
        """Whether a pair with this key fails before the test looks at its value."""
        try:
            return self.key is None and bool(self.faulty and self.faulty((key, _Untouchable())))
        except Exception:
            return False

    def sightings(
        self, outputs: Iterable[Any], limit: int, clue: Callable[[], Any] = lambda: None
    ) -> list[Sighting]:
        """Up to `limit` failures of the full run. All outputs are computed: one may crash."""
        found: list[Sighting] = []
        faulty = self.faulty or (lambda out: False)
        for out in outputs:
            try:
                if faulty(out) and len(found) < limit:
                    identity, key = self.identify(out)
                    found.append(Sighting(identity, summarize(out), key, clue()))
            except Exception as error:
                return [Sighting(ORACLE_RAISED, f"{error!r} on the output {summarize(out)}")]
        return found

    def outcome(self, outputs: Iterable[Any], known: frozenset[Identity], survey: bool) -> Outcome:
        """What some outputs show. Only a survey looks at the keys of those that pass."""
        shown, present = set(), set()
        count = failing = 0
        faulty = self.faulty or (lambda out: False)
        for count, out in enumerate(outputs, 1):  # noqa: B007
            try:
                fails = bool(faulty(out))
                identity = self.identify(out)[0] if fails or survey else None
            except Exception:
                continue  # An output that only a subset gives; it is no failure of the full run.
            failing += fails
            if identity in known:
                present.add(identity)
                if fails:
                    shown.add(identity)
        return Outcome(frozenset(shown), frozenset(present), count, failing)


def merged(outcomes: list[Outcome]) -> Outcome:
    return Outcome(
        frozenset().union(*(outcome.shown for outcome in outcomes)),
        frozenset().union(*(outcome.present for outcome in outcomes)),
        sum(outcome.outputs for outcome in outcomes),
        sum(outcome.failing for outcome in outcomes),
    )


def checked(sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    for sighting in sightings:
        if sighting.identity == ORACLE_RAISED:
            raise UsageError(f"the oracle raised {sighting.summary}")
        yield sighting
