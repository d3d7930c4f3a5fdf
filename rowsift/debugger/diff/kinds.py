"""Rank an input's changes, and guess predicates for those that are of one kind."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from math import log10
from typing import NamedTuple

from rowsift.core.addresses import origin_of
from rowsift.core.report import Pattern
from rowsift.core.subset import Subset
from rowsift.core.survey import Condition
from rowsift.debugger.diff.changes import Change, Versions, number
from rowsift.debugger.diff.outputs import Moved
from rowsift.search.patterns import AGREEMENT, MANY

_ELSEWHERE = 0.01
_MOST_KINDS = 4
_LEAST_RECALL = 0.3


class Kind(NamedTuple):
    pattern: Pattern | None
    """None for copies, and for all of an input's rows: no predicate sets those apart."""
    changes: list[Change]


def weights(versions: Versions, moved: Moved) -> dict[Change, float]:
    """A guess at each change's part in moving the output, by its size and the output's key."""
    changes, found = versions.changes, {}
    for change in changes:
        rows = [row for row in map(versions.values, change) if row]
        rows = [row for row in rows if moved.parts.issubset(row.values())]
        is_in = any(all(row.get(n, v) == v for n, v in moved.key.items()) for row in rows)
        found[change] = 1.0 if is_in else _ELSEWHERE
    count = sum(found.values())
    parts = {change: own / count / 2 for change, own in found.items()}
    for name in versions.measures:
        sizes = {
            change: own * abs(number(new.get(name)) - number(old.get(name)))
            for change, own in found.items()
            for old, new in [map(versions.values, change)]
        }
        if total := sum(sizes.values()):
            parts = {change: max(parts[change], size / total) for change, size in sizes.items()}
    return parts


def kinds(versions: Versions, weight: Mapping[Change, float]) -> Iterator[Kind]:
    """The most special first: a fault in a new day's rows says more than that they are new."""
    after = versions.after
    added = Subset([c.address for c in versions.changes if c.old is None])
    sampler = versions.samplers[after.origin]
    if len(added) >= MANY and (sample := sampler.sample(added, after.everything())):
        for conditions, rows, _ in sample.off_scale():
            if rows.overlaps(added):
                yield from _kind(versions, after.origin, conditions, is_exact=False)
    groups: dict[Hashable, list[Change]] = defaultdict(list)
    copies = versions.copies if len(added) >= MANY else Subset()
    for change in versions.changes:
        for signature in _signatures(versions, change, copies):
            groups[signature].append(change)
    large = {
        tuple(own): sum(map(weight.__getitem__, own)) for own in groups.values() if len(own) >= MANY
    }
    least = max(large.values(), default=0) / _MOST_KINDS
    for own in sorted((own for own, total in large.items() if total >= least), key=len)[
        :_MOST_KINDS
    ]:
        source = after if own[0].new is not None else versions.before
        rows = Subset([change.address for change in own])
        sample = versions.samplers[source.origin].sample(rows, source.everything())
        symptoms = versions.updated(own[0])
        fitting = sample and sample.fitting(
            rows, symptoms, _LEAST_RECALL, unsure=versions.differing
        )
        if fitting:
            yield from _kind(versions, source.origin, fitting, is_exact=True)
        is_emptied = source is versions.before and len(rows) == len(source.everything())
        if is_emptied or not rows - copies:
            yield Kind(None, list(own))


def _signatures(versions: Versions, change: Change, copies: Subset) -> Iterator[Hashable]:
    if change.old is None or change.new is None:
        yield "removed" if change.new is None else "added"
        yield from ["copied"] * (change.address in copies)
        return
    old, new = map(versions.values, change)
    for name in versions.updated(change):
        yield name
        before, now = number(old.get(name)), number(new.get(name))
        if before and now:
            yield name, "times", round(now / before, 2)
            yield name, "about", now / before > 0, round(log10(abs(now / before)))
        else:
            yield name, "to", new.get(name)


def _kind(
    versions: Versions, origin: int, conditions: list[Condition], is_exact: bool
) -> Iterator[Kind]:
    """If `is_exact`, nearly all rows of the predicate must have changed."""
    source = versions.after if origin == versions.after.origin else versions.before
    rows, where, rule, _ = versions.samplers[origin].survey.matching(conditions)
    own = [c for c in versions.changes if origin_of(c.address) == origin and c.address in rows]
    if len(own) >= max(MANY, AGREEMENT * len(rows) * is_exact):
        yield Kind(Pattern(source.name, where, len(own), len(source.everything()), rule), own)
