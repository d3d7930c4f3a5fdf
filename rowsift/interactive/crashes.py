"""On the driver: the crashes of a run, and decisions about them."""

import base64
import pickle
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any

from pyspark import cloudpickle

from rowsift.core.text import counted
from rowsift.core.tracebacks import python_crash
from rowsift.inputs.source import Place
from rowsift.interactive.channel import ChannelAddress
from rowsift.interactive.crash_policy import ASK, CrashPolicy, CrashReport, CrashTallyParam
from rowsift.interactive.excerpts import shown, unpack
from rowsift.interactive.operators import Operator, OperatorGraph
from rowsift.interactive.places import LineLocator
from rowsift.interactive.views import more, place_name, printable
from rowsift.spark import jvm
from rowsift.spark.classic import SparkContext

_PRINTED = 10


@dataclass(frozen=True)
class Crash:
    """A record that crashed an operator, where it came from, and what became of it."""

    record: Any
    """As it reached the operator."""
    operator: Operator
    error: str
    traceback: str
    place: Place | None
    """The input line that the record came from, unless a shuffle lies between."""
    shuffle: Operator | None
    """Otherwise the last shuffle, and in `key` the key whose result it came from."""
    key: Any
    note: str
    outcome: str
    """`skipped`, `repaired`, `failed` or `waiting`."""
    replacement: Any

    def __repr__(self) -> str:
        lines = [f"{self.operator} crashed on {shown(self.record)}"]
        lines += map(str.strip, self.error.split("\n"))
        if self.place:
            text = shown(self.place.text) if self.place.text else ""
            lines.append(f"from {place_name(self.place)}  {text}".rstrip())
        if self.shuffle:
            lines.append(f"from the key {shown(self.key)} of {self.shuffle}")
        lines += [self.note] * bool(self.note)
        endings = {"skipped": ["skipped"], "repaired": [f"repaired as {shown(self.replacement)}"]}
        return "\n  ".join(map(printable, lines + endings.get(self.outcome, [])))


class Crashes(list[Crash]):
    """Some of a run's crashes. The counts are of all."""

    def __init__(self, crashes: Iterable[Crash], skipped: int, repaired: int) -> None:
        super().__init__(crashes)
        self.skipped, self.repaired, self.total = skipped, repaired, skipped + repaired

    @property
    def summary(self) -> str:
        counts = f"{self.skipped:,} skipped, {self.repaired:,} repaired"
        return f"{counted(self.total, 'record')} crashed: {counts}"

    def __repr__(self) -> str:
        listed = list(map(repr, self[:_PRINTED]))
        return "\n".join([self.summary, *listed, *more(self.total, len(listed))])


class JobCrashed(Exception):
    """A record crashed an operator, and was neither skipped nor repaired."""

    def __init__(self, crash: Crash) -> None:
        super().__init__(repr(crash))
        self.crash = crash


class CrashDecider:
    """Keeps the remedies that the user chose, asks the user about crashes, and lists them."""

    def __init__(self, context: SparkContext, graph: OperatorGraph, places: LineLocator) -> None:
        self._graph, self._places = graph, places
        self._token = secrets.token_hex(16)
        self._tallies: Any = context.accumulator({}, CrashTallyParam())
        self._remedies: dict[int | None, Any] = {}
        self._deciders: dict[int | None, Callable[[Crash], Any]] = {}
        self._decisions: dict[tuple[int, Any, bytes], tuple[str | None, bytes]] = {}
        self._deciding = Lock()
        self._address: ChannelAddress | None = None

    @property
    def policy(self) -> CrashPolicy:
        return CrashPolicy(self._token, self._tallies, dict(self._remedies), self._address)

    @property
    def has_remedies(self) -> bool:
        return any(remedy is not None for remedy in self._remedies.values())

    def set_remedy(self, number: int | None, remedy: Any) -> None:
        self._remedies[number] = remedy
        self._deciders.pop(number, None)

    def set_decider(
        self, number: int | None, ask: Callable[[Crash], Any], at: ChannelAddress
    ) -> None:
        # Waiting tasks may hold every core, and then no job could count the lines.
        self._places.count_lines()
        self._remedies[number], self._deciders[number], self._address = ASK, ask, at

    def decide(self, digest: bytes, report: CrashReport) -> tuple[str | None, bytes]:
        """Ask the user about a crash, once per record, so a retry or a replay does the same."""
        number = report[0]
        with self._deciding:
            case = number, report[3], digest
            if case not in self._decisions:
                try:
                    ask = self._deciders.get(number) or self._deciders[None]
                    decision = ask(self._crashes([report], may_run_jobs=False)[0])
                    self._decisions[case] = None, cloudpickle.dumps(decision)
                except Exception as error:
                    self._decisions[case] = f"{shown(error)} on the driver", b""
            # A trace's replay knows the record, but not its lineage ID.
            self._decisions.setdefault((number, None, digest), self._decisions[case])
            return self._decisions[case]

    def counted(self) -> Crashes:
        """The crash counts without the list, which may need a Spark job to find the lines."""
        tallies = list(self._tallies.value.copy().values())
        return Crashes([], *(sum(tally[kind] for tally in tallies) for kind in (0, 1)))

    def listed(self) -> Crashes:
        tallies = sorted(self._tallies.value.copy().items())
        crashes = self.counted()
        crashes += self._crashes([report for _, tally in tallies for report in tally[2]])
        return crashes

    def forget(self, numbers: Collection[int]) -> None:
        tallies = self._tallies.value.copy()
        self._tallies.value = {s: tally for s, tally in tallies.items() if s[0] not in numbers}
        decisions = self._decisions.copy()
        self._decisions = {case: d for case, d in decisions.items() if case[0] not in numbers}

    @contextmanager
    def naming_culprits(self) -> Iterator[None]:
        """Turn Spark's error into JobCrashed, where a task has put a report in it."""
        try:
            yield
        except Exception as error:
            found = re.search(rf"{self._token}:([\w+/=]+):", str(error))
            if found is None:
                raise
            report = pickle.loads(base64.b64decode(found[1]))
            raise JobCrashed(self._crashes([report])[0]) from None

    def close(self) -> None:
        jvm.forget(self._tallies)

    def _crashes(self, reports: list[CrashReport], may_run_jobs: bool = True) -> list[Crash]:
        addresses = [report[3] for report in reports if isinstance(report[3], int)]
        places = self._places.of(addresses, may_run_jobs)
        crashes = []
        for number, record, traceback, lineage_id, note, outcome, replacement in reports:
            failure, is_key = python_crash(traceback), isinstance(lineage_id, tuple)
            crash = Crash(
                record=unpack(record),
                operator=self._graph.operator(number),
                error=failure.summary if failure else traceback,
                traceback=traceback,
                place=places.get(lineage_id),
                shuffle=self._graph.operator(lineage_id[0]) if is_key else None,
                key=unpack(lineage_id[1]) if is_key else None,
                note=note,
                outcome=outcome,
                replacement=None if replacement is None else unpack(replacement),
            )
            crashes.append(crash)
        return crashes
