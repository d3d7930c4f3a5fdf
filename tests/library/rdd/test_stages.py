"""The shared parts of a stage, where they need no Spark."""

from operator import add

import pytest

from rowsift.rdd.plan import Combiner
from rowsift.rdd.stages import memory
from rowsift.rdd.stages.copies import private_copies, private_copy
from rowsift.rdd.stages.folding import fold_pairs
from rowsift.rdd.stages.merging import SpillingTable


def test_the_map_side_flushes_again_only_once_memory_has_grown(monkeypatch):
    used, held = [80], {}
    monkeypatch.setattr(memory, "get_used_memory", lambda: used[0])

    def pairs():
        for number in range(40_000):
            used[0] = 80 if number < 20_000 else 90
            yield "key", 1

    def flush():
        yield held.pop("key", 0)

    def fold(some):
        fold_pairs(held, some, Combiner(int, add, add))

    flushed = list(memory.fold_and_flush(pairs(), fold, flush, memory_mb=100))
    assert (len(flushed), sum(flushed)) == (3, 40_000)


@pytest.mark.parametrize("key", [int, lambda n: frozenset([n]), lambda n: n or None])
def test_spilled_groups_stay_whole_however_their_keys_sort(tmp_path, monkeypatch, key):
    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path))
    table, limit = SpillingTable(None), memory.MemoryLimit(1e-6)
    for value in range(3):
        table.add((key(n), value) for n in range(300))
        table.spill(limit)
    groups = [(k, sorted(values)) for batch in table.results(limit, 64) for k, values in batch]
    assert len(groups) == 300
    assert dict(groups) == {key(n): [0, 1, 2] for n in range(300)}


def test_only_mutable_records_are_copied():
    for records in (["line"], [(1, ("a", None))]):
        assert private_copy(records) is records
    records = [(1, [2])]
    first, second = private_copies(records, 2)
    first[0][1].clear()
    private_copy(records)[0][1].clear()
    assert records == second == [(1, [2])]
