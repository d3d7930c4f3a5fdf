"""One comparison: open both versions of the inputs, search, and report."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.addresses import origin_of
from rowsift.core.errors import OutOfTime, UsageError
from rowsift.core.fields import Field
from rowsift.core.meter import Meter
from rowsift.core.report import Cause, Failure, Movement, OracleText, Record, Report, Status
from rowsift.core.subset import Subset
from rowsift.core.text import counted
from rowsift.debugger.diff.changes import Change, Versions, addresses
from rowsift.debugger.diff.kinds import kinds, weights
from rowsift.debugger.diff.outputs import Moved, Outputs
from rowsift.debugger.diff.search import Movers, MoverSearch
from rowsift.dryrun.run import DryRun
from rowsift.inputs.opening import JobLike, as_function, opened
from rowsift.inputs.source import Source
from rowsift.inputs.spec import Input
from rowsift.inputs.table import TableSource
from rowsift.search.patterns import MANY
from rowsift.spark import jvm
from rowsift.spark.crashes import crash_of
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.metering import enforcing
from rowsift.sql.versions import positions_in_use

_MOST_CHANGED = 400_000
_LISTED, _LOOKED_AT = 20, 500


@dataclass
class Comparison:
    spark: SparkSession
    dry: DryRun
    meter: Meter
    outputs: Outputs
    _notes: list[str] = field(default_factory=list)
    _failure: Failure | None = None
    _cause: Cause | None = None

    def report(
        self, job: JobLike, inputs: Mapping[str, Input], earlier: Mapping[str, Input]
    ) -> Report:
        """`earlier` has the former versions of some of the inputs."""
        context, meter = self.spark.sparkContext, self.meter
        function, given = as_function(self.spark, job, inputs)
        both = {**given, **{_former(name): each for name, each in earlier.items()}}
        status: Status = "partial"
        with suppress(OutOfTime), jvm.releasing(context), enforcing(context, meter):
            with opened(self.spark, both, meter) as sources:
                self._notes += [note for source in sources for note in source.notes]
                self._compare(function, {source.name: source for source in sources}, list(given))
            status = "found" if self._cause else "unexplained" if self._failure else "no_fault"
        return Report(
            status=status,
            method="diff",
            failures=[self._failure] if self._failure else [],
            causes=[self._cause] if self._cause else [],
            traces=[],
            capture_seconds=meter.capture_seconds,
            first=meter.cost(),
            total=meter.cost(),
            complete=self._cause is not None,
            input_records=0,
            traced_records=0,
            timeline=[],
            notes=[*self._notes, *self.dry.notes],
            readers={},
            oracle=OracleText(),
        )

    def _compare(
        self, function: Callable[..., Any], sources: dict[str, Source], names: list[str]
    ) -> None:
        if any(
            isinstance(new, TableSource) != isinstance(sources.get(_former(name), new), TableSource)
            for name, new in sources.items()
        ):
            raise UsageError("both versions of an input must be tables, or both lines")
        now = {name: sources[name].whole() for name in names}
        former = {name: sources[_former(name)] for name in names if _former(name) in sources}
        try:
            before = self.dry.result(function, **now | {n: s.whole() for n, s in former.items()})
            run = self.dry.run(function, now)
            after = (
                self.dry.result(function, **now)
                if run.crash or run.returned is None
                else run.returned
            )
            moved = self.outputs.most_moved(before, after, self.meter)
        except UsageError:
            raise
        except Exception as error:
            self.meter.check()
            self.dry.check(error)
            summary = crash_of(error).summary.splitlines()[0]
            raise UsageError(
                f"the job crashes ({summary}): rowsift debug finds the record"
            ) from error
        self.meter.first_run_ended()
        if moved is None:
            return
        summary = f"{moved.label} from {moved.before:.12g} to {moved.after:.12g}"
        self._failure = Failure("change", summary, tuple(moved.key.values()))
        is_query = isinstance(after, DataFrame) and not run.own_actions and not run.outputs[1:]
        self.meter.enter("compare inputs")
        versions = [
            Versions(
                old,
                new,
                positions_in_use(after, new.origin)
                if is_query and isinstance(new, TableSource)
                else None,
            )
            for old, new in ((old, sources[name]) for name, old in former.items())
        ]
        if (count := sum(len(own.differing) for own in versions)) > _MOST_CHANGED or not count:
            why = f"over the limit of {_MOST_CHANGED:,}" if count else "so the job may be random"
            self._notes.append(f"The inputs differ in {counted(count, 'record')}, {why}.")
            return
        movers = self._search(lambda own: self.dry.result(function, **now | own), versions, moved)
        if movers:
            listed = _to_list(movers.changes, versions, after if is_query else None)
            self._cause = _cause(self._failure, movers, listed, versions)

    def _search(
        self,
        run: Callable[[dict[str, Any]], Any],
        versions: list[Versions],
        moved: Moved,
    ) -> Movers | None:
        def share(changes: Sequence[Change]) -> float:
            undone = addresses(changes)
            touched = (own for own in versions if undone.overlaps(own.differing))
            try:
                value = moved.value_in(run({v.after.name: v.undoing(undone) for v in touched}))
            except SPARK_ERRORS as error:  # Some of the changes may not fit without the others.
                self.meter.check()
                self.dry.check(error)
                value = moved.after
            self.meter.probed()
            return (moved.after - value) / (moved.after - moved.before)

        weight = {c: w for own in versions for c, w in weights(own, moved).items()}
        self._notes.append(f"{counted(len(weight), 'record')} changed in all.")
        self.meter.enter("search")
        search = MoverSearch(share)
        guesses = chain.from_iterable(kinds(own, weight) for own in versions)
        search.find(weight, guesses)
        if (best := search.best) and not best.pattern and len(best.changes) >= MANY:
            are_added = best.changes[0].old is None
            what = "repeat earlier records" if are_added else "are all that the input had"
            self._notes.append(f"The records that moved the output {what}.")
        return search.best


def _former(name: str) -> str:
    return f"{name} (before)"


def _to_list(changes: Sequence[Change], versions: list[Versions], query: Any) -> list[Change]:
    """A pattern takes in rows that the query filters out, and those are no examples of it."""
    first, idle = changes[:_LOOKED_AT], set[Change]()
    if query is not None and len(changes) > _LISTED:
        with suppress(*SPARK_ERRORS):
            idle = idle.union(*(own.idle(first, query) for own in versions))
    return ([change for change in first if change not in idle] or list(first))[:_LISTED]


def _cause(
    failure: Failure, movers: Movers, shown: Sequence[Change], versions: list[Versions]
) -> Cause:
    changes, listed = movers.changes, {change.address: change for change in shown}
    records = {}
    for own in versions:
        for source in (own.after, own.before):
            at = Subset([address for address in listed if origin_of(address) == source.origin])
            for address, place in zip(at, source.places(at) if at else (), strict=True):
                marked = _marked(own, listed[address])
                records[address] = Record(source.name, *place, "culprit", marked)
    added, removed = (sum(change[side] is None for change in changes) for side in (0, 1))
    movement = Movement(movers.share, added, removed, len(changes) - added - removed)
    ordered = [records[address] for address in listed]
    return Cause(
        failure, True, ordered, len(changes), True, pattern=movers.pattern, movement=movement
    )


def _marked(versions: Versions, change: Change) -> tuple[Field, ...]:
    """An updated record's fields, each beside its former value."""
    old, new = map(versions.values, change)
    names = (name for name in versions.updated(change) if versions.path(name))
    return tuple(Field(versions.path(n), _text(new.get(n)), _text(old.get(n))) for n in names)


def _text(value: str | None) -> str:
    return "null" if value is None else value
