"""Fold by key so that a crash of the combiner can be handled, before the shuffle and after it.

Two things make that hard. A function may change its accumulator and then raise, so a mutable one
has a journal from which it is rebuilt. And a bad value that comes first becomes the accumulator and
makes good values crash, so an accumulator keeps its record's lineage ID until a second value joins.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from rowsift.interactive.crash_policy import SKIP, CrashHandler, LineageId, as_pair
from rowsift.interactive.excerpts import ATOMS, freeze, is_immutable, shown, thaw
from rowsift.rdd.plan.model import Combiner, Function
from rowsift.rdd.stages.memory import fold_and_flush
from rowsift.rdd.stages.merging import merge_spilling
from rowsift.rdd.stages.tasks import Cursor

AccumulatorEntry = list[Any]
"""The accumulator, its lineage ID while it has one value, its journal, and later its key."""

_SHORTEST_JOURNAL = 256
_PARTIAL = "The value is a partial result of several records."


def _fold(entry: AccumulatorEntry, function: Function, value: Any, undoable: bool) -> None:
    """Add a value to an entry. If `function` raises, an undoable entry is left as it was."""
    accumulator, journal = entry[0], entry[2]
    if not undoable or (journal is None and is_immutable(accumulator)):
        entry[0], entry[1] = function(accumulator, value), None
        return
    if journal is None or len(journal) > journal[0]:
        # The journal grows as large as the snapshot, so that snapshots take linear time in all.
        snapshot = freeze(accumulator)
        size = len(snapshot[0]) if type(snapshot) is list else 0
        journal = entry[2] = [_SHORTEST_JOURNAL + size, snapshot]
    frozen = value if type(value) in ATOMS else freeze(value)
    try:
        entry[0], entry[1] = function(accumulator, value), None
    except Exception:
        entry[0], entry[2] = thaw(journal[1]), None
        for earlier in journal[2:]:
            entry[0] = function(entry[0], thaw(earlier))
        raise
    journal.append(frozen)


def _raises(function: Function, *arguments: Any) -> bool:
    """Whether the function raises on copies of the arguments."""
    try:
        function(*(thaw(freeze(argument)) for argument in arguments))
    except Exception:
        return True
    return False


def _crashes_alone(merge: Function, accumulator: Any) -> bool:
    """Whether the value crashes even when it is merged with itself."""
    return _raises(merge, accumulator, accumulator)


def _is_intact(entry: AccumulatorEntry, handler: CrashHandler) -> bool:
    """Whether the accumulator is sound. With no journal, a crash may leave the culprit in it."""
    return handler.has_remedy or is_immutable(entry[0])


def _same_key(handler: CrashHandler, error: Exception, key: Any, entry: AccumulatorEntry) -> Any:
    """Handle a bad accumulator. Gives SKIP or its replacement, which must keep the key."""
    lineage_id = entry[1]
    replacement = handler(
        error, (key, entry[0]), lineage_id, _PARTIAL if lineage_id is None else ""
    )
    if replacement is SKIP:
        return SKIP
    if not isinstance(replacement, tuple | list) or len(replacement) != 2 or replacement[0] != key:
        handler.fail(
            error, (key, entry[0]), lineage_id, "Here a repair must give a pair with this key."
        )
    return replacement[1]


class MapSide:
    """Folds pairs before the shuffle, into (key, (partial result, lineage ID)).

    `reduces` says that the values are partial results too.
    """

    def __init__(self, combiner: Combiner, reduces: bool, handler: CrashHandler) -> None:
        self._combiner, self._reduces, self._handler = combiner, reduces, handler
        self._entries: dict[Any, AccumulatorEntry] = {}
        self._set_aside: list[tuple[Any, AccumulatorEntry]] = []

    def fold(self, pairs: Iterator[Any], cursor: Cursor, memory_mb: int) -> Iterator[Any]:
        return fold_and_flush(pairs, partial(self._collect, cursor), self._flush, memory_mb)

    def _flush(self) -> Iterator[Any]:
        items = chain(self._set_aside, self._entries.items())
        self._entries, self._set_aside = {}, []
        return ((key, (entry[0], entry[1])) for key, entry in items)

    def _collect(self, cursor: Cursor, pairs: Iterable[Any]) -> None:
        # This is `fold_pairs` with a handler. Calling that for each pair, to know which one
        # crashed, would take 3 times as long.
        entries, find, atoms = self._entries, self._entries.get, ATOMS
        create, add, undoable = self._combiner.create, self._combiner.add, self._handler.has_remedy
        for pair in pairs:
            try:
                key, value = pair
                if (entry := find(key)) is None:
                    entries[key] = [create(value), cursor[0], None]
                elif not undoable or (type(entry[0]) in atoms and entry[2] is None):
                    entry[0], entry[1] = add(entry[0], value), None
                else:
                    _fold(entry, add, value, True)
            except Exception as error:
                self._recover(error, pair, cursor[0])

    def _put(self, pair: Any, lineage_id: LineageId) -> None:
        key, value = pair
        if key in self._entries:
            _fold(self._entries[key], self._combiner.add, value, True)
        else:
            self._entries[key] = [self._combiner.create(value), lineage_id, None]

    def _recover(self, error: Exception, pair: Any, lineage_id: LineageId) -> None:
        handler, merge = self._handler, self._combiner.merge
        try:
            key, value = as_pair(pair)
            entry = self._entries.get(key)
        except Exception:
            key = value = entry = None
        # The accumulator is a suspect only while it holds one value.
        is_suspect = entry and entry[1] is not None and not _raises(self._combiner.create, value)
        if entry and is_suspect and _is_intact(entry, handler) and _crashes_alone(merge, entry[0]):
            self._replace_first(error, key, entry)
            try:
                return self._put(pair, lineage_id)
            except Exception as second:
                return self._recover(second, pair, lineage_id)
        may_defer = is_suspect and self._reduces and handler.has_remedy
        if (
            entry
            and may_defer
            and _raises(merge, value, entry[0])
            and not _crashes_alone(merge, value)
        ):
            # One value against another: after the shuffle, the key's other values will tell.
            self._set_aside.append((key, self._entries.pop(key)))
            return self._put(pair, lineage_id)
        note = f"It was being combined with {shown(entry[0])}." if entry else ""
        if (replacement := handler(error, pair, lineage_id, note)) is not SKIP:
            try:
                self._put(replacement, lineage_id)
            except Exception as second:
                handler.fail_again(second, replacement, lineage_id)

    def _replace_first(self, error: Exception, key: Any, entry: AccumulatorEntry) -> None:
        value = _same_key(self._handler, error, key, entry)
        if value is SKIP:
            del self._entries[key]
        elif _crashes_alone(self._combiner.merge, value):
            self._handler.fail_again(error, (key, value), entry[1])
        else:
            entry[0], entry[2] = value, None


class ReduceSide:
    """Merges partial results after the shuffle, and finds which of two crashed a merge."""

    def __init__(self, merge: Function, handler: CrashHandler) -> None:
        self._merge, self._handler = merge, handler
        self._undecided: dict[Any, list[AccumulatorEntry]] = defaultdict(list)

    def fold(self, partials: Iterable[Any], memory_mb: int) -> Iterator[tuple[Any, Any]]:
        entries = ((key, [part, lineage_id, None, key]) for key, (part, lineage_id) in partials)
        for key, entry in merge_spilling(entries, self._merged, memory_mb):
            for other in self._undecided.pop(key, ()) if self._undecided else ():
                entry = self._merged(entry, other, last_chance=True)
            yield key, entry[0]

    def _merged(
        self, entry: AccumulatorEntry, other: AccumulatorEntry, last_chance: bool = False
    ) -> AccumulatorEntry:
        try:
            if type(entry[0]) in ATOMS and entry[2] is None:
                entry[0], entry[1] = self._merge(entry[0], other[0]), None
            else:
                _fold(entry, self._merge, other[0], self._handler.has_remedy)
        except Exception as error:
            return self._recover(error, entry, other, last_chance)
        return entry

    def _recover(
        self, error: Exception, entry: AccumulatorEntry, other: AccumulatorEntry, last_chance: bool
    ) -> AccumulatorEntry:
        key, handler = entry[3], self._handler
        # The likelier culprit cannot be merged with itself, or else has never been merged at all.
        first = (
            _is_intact(entry, handler) and _crashes_alone(self._merge, entry[0]),
            entry[1] is not None,
        )
        second = _crashes_alone(self._merge, other[0]), other[1] is not None
        if first == second == (False, True):
            if handler.has_remedy and not last_chance:
                self._undecided[key].append(other)
                return entry
            note = f"Either this value or {shown(entry[0])} is at fault, and nothing tells which."
            handler.fail(error, (key, other[0]), other[1], note)
        culprit, kept = (entry, other) if first > second else (other, entry)
        value = _same_key(handler, error, key, culprit)
        if value is SKIP:
            return kept
        culprit[0], culprit[2] = value, None
        if first[0] and second[0] and not _crashes_alone(self._merge, value):
            return self._merged(entry, other, last_chance)  # The other is bad too.
        try:
            _fold(entry, self._merge, other[0], False)
        except Exception as again:
            handler.fail_again(again, (key, value), culprit[1])
        entry[2] = None
        return entry
