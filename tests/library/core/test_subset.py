from itertools import chain

from hypothesis import given
from hypothesis import strategies as st

from rowsift.core.addresses import block_address, origin_of, position_of
from rowsift.core.subset import Subset

addresses = st.builds(
    lambda origin, partition, block, index: block_address(origin, partition, block) + index,
    *[st.integers(0, 2)] * 3,
    st.integers(0, 9),
)


@given(st.sets(addresses), st.slices(40))
def test_a_subset_behaves_as_a_sorted_list(members, span):
    subset, listed = Subset(members), sorted(members)
    assert list(subset[span.start : span.stop]) == listed[span.start : span.stop]
    assert list(subset.of_origin(1)) == [a for a in listed if origin_of(a) == 1]
    assert [block + n for block, indexes in subset.by_block() for n in indexes] == listed
    assert list(chain.from_iterable(subset.ranges(len(listed)))) == listed


def test_equal_sets_have_one_fingerprint():
    by_range = Subset.of_blocks([(0, 100)])
    assert by_range.fingerprint() == (Subset(range(50)) + by_range[50:]).fingerprint()
    assert by_range.fingerprint() != by_range[1:].fingerprint()


def test_an_address_keeps_its_parts():
    address = block_address(255, 131_071, 262_143) + 1_048_575
    assert (origin_of(address), position_of(address)) == (255, (131_071, 262_143, 1_048_575))
    assert address < 2**63
