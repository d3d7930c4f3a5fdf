"""The reducers, without Spark."""

import random
from math import comb, log2

import picire
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowsift.core.subset import Subset
from rowsift.search import TooMany, bisect, ddmin, each_failing, focus

REDUCERS = [ddmin, bisect]


class Needs:
    """A monotone test that counts its probes."""

    def __init__(self, cause):
        self.cause, self.probes = set(cause), []

    def __call__(self, items):
        self.probes.append(tuple(items))
        return self.cause.issubset(items)


@pytest.mark.parametrize("reduce", REDUCERS)
@given(st.integers(1, 150), st.integers(), st.floats(0, 0.9))
def test_the_result_is_one_minimal_under_any_test(reduce, size, seed, chance):
    items = list(range(size))

    def fails(subset):
        return subset == items or random.Random(f"{seed}{subset}").random() < chance

    found = reduce(items, fails)
    assert fails(found)
    assert len(found) == 1 or not any(fails(found[:n] + found[n + 1 :]) for n in range(len(found)))


@pytest.mark.parametrize("reduce", REDUCERS)
@given(st.sets(st.integers(0, 299), min_size=1, max_size=6))
def test_a_monotone_cause_is_found_in_a_bitmap(reduce, cause):
    assert set(reduce(Subset(range(300)), Needs(cause))) == cause


@given(st.sets(st.integers(0, 199), min_size=1, max_size=6))
def test_ddmin_makes_as_many_probes_as_picire(cause):
    ours, theirs = Needs(cause), Needs(cause)
    ddmin(list(range(200)), ours)

    def test(items, name):
        fails = cause.issubset(items) if "assert" in name else theirs(items)
        return picire.Outcome.FAIL if fails else picire.Outcome.PASS

    picire.DD(test, cache=picire.outcome_cache.ConfigCache())(list(range(200)))
    assert len(set(ours.probes)) == len(theirs.probes)  # Both with a cache.


@pytest.mark.parametrize("n", [64, 10_000])
@pytest.mark.parametrize("k", range(1, 21))
def test_bisect_stays_near_the_information_bound(n, k):
    causes = [random.Random(seed).sample(range(n), k) for seed in range(3)]
    causes += [range(k), range(n - k, n), range(0, n // k * k, n // k), [0, *range(n - k + 1, n)]]
    for cause in causes:
        fails = Needs(cause)
        assert bisect(list(range(n)), fails) == sorted(cause)
        assert len(fails.probes) <= 1.5 * log2(comb(n, k)) + 2 * k + 5


def test_a_cause_past_the_limit_is_given_up_early():
    fails = Needs(range(0, 1000, 2))
    with pytest.raises(TooMany):
        bisect(list(range(1000)), fails, limit=10)
    assert len(fails.probes) < 60


def test_a_good_ranking_is_cut_to_a_short_prefix():
    ranked = list(range(1000))
    assert focus(ranked, Needs([1, 5])) == ranked[:16]
    assert focus(ranked, Needs([900])) == ranked


@given(st.sets(st.integers(0, 299), max_size=20))
def test_each_failing_item_is_found_by_halving(bad):
    probes = []

    def fails(items):
        probes.append(items)
        return not bad.isdisjoint(items)

    assert each_failing(list(range(300)), fails) == [[item] for item in sorted(bad)]
    assert len(probes) <= 1 + 2 * 9 * len(bad)
    assert len(each_failing(list(range(300)), lambda items: True, budget=20)) < 20
