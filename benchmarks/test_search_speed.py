"""The reducers and the memo, with a test that costs next to nothing."""

import random

import pytest

from rowsift.core.addresses import block_address
from rowsift.core.subset import Subset
from rowsift.search import bisect, ddmin


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("reduce", [ddmin, bisect])
def test_reducer(benchmark, reduce, k):
    items = Subset.of_blocks([(0, 100_000)])
    cause = Subset(random.Random(k).sample(range(100_000), k))
    found = benchmark(reduce, items, lambda subset: not cause - subset)
    assert list(found) == list(cause)


@pytest.mark.parametrize("step", [1, 50], ids=["whole blocks", "a sparse trace"])
def test_memo_key_of_a_subset_of_five_million(benchmark, step):
    blocks = [block_address(0, n // 125, n % 125) for n in range(1000)]
    subset = Subset([a for block in blocks for a in range(block, block + 5000, step)])
    assert benchmark(subset.fingerprint) != subset[1:].fingerprint()
