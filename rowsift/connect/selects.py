"""The parts of a query's SELECT blocks that hint at its keys and joins. Names are in lower case."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rowsift.connect.tokens import CLAUSES, SqlToken, at, closing, dotted, outermost, split, words

Tokens = Sequence[SqlToken]

_KEYWORDS = {
    *("AND", "OR", "NOT", "NULL", "TRUE", "FALSE", "IS", "IN", "AS", "LIKE", "BETWEEN", "DISTINCT"),
    *("CASE", "WHEN", "THEN", "ELSE", "END", "OVER", "PARTITION", "BY", "ORDER", "ASC", "DESC"),
}
_AGGREGATES = {
    *(
        "SUM",
        "COUNT",
        "COUNT_IF",
        "AVG",
        "MEAN",
        "MIN",
        "MAX",
        "MIN_BY",
        "MAX_BY",
        "MEDIAN",
        "MODE",
    ),
    *("STDDEV", "STDDEV_POP", "STDDEV_SAMP", "VARIANCE", "VAR_POP", "VAR_SAMP", "CORR", "TRY_SUM"),
    *("FIRST", "LAST", "ANY_VALUE", "COLLECT_LIST", "COLLECT_SET", "ARRAY_AGG", "BOOL_AND"),
    *("BOOL_OR", "PERCENTILE", "PERCENTILE_APPROX", "APPROX_COUNT_DISTINCT", "TRY_AVG"),
}


class SelectItem(NamedTuple):
    name: str | None
    tokens: Tokens

    @property
    def is_plain(self) -> bool:
        return dotted(self.tokens, 0)[1] == len(self.tokens)

    @property
    def is_aggregate(self) -> bool:
        own = words(self.tokens)
        return "OVER" not in own and any(a in _AGGREGATES and b == "(" for a, b in pairwise(own))


class SelectBlock(NamedTuple):
    items: list[SelectItem]
    groups: list[Tokens] | None
    partitions: list[list[str]]
    is_outermost: bool

    @property
    def keys(self) -> set[str] | None:
        """None unless it aggregates."""
        if self.groups is None:
            return set() if any(item.is_aggregate for item in self.items) else None
        return {item.name for item in self._grouping_items if item.name}

    @property
    def grouped_by(self) -> list[list[str]]:
        own = [*(item.tokens for item in self._grouping_items), *(self.groups or ())]
        return [names for tokens in own for names in columns_in(tokens)] + self.partitions

    @property
    def _grouping_items(self) -> list[SelectItem]:
        listed = [words(group) for group in self.groups or ()]
        names = {names[-1] for group in self.groups or () for names in columns_in(group)}
        return [
            item
            for number, item in enumerate(self.items, 1)
            if not item.is_aggregate and "OVER" not in words(item.tokens)
            if ["ALL"] in listed
            or [str(number)] in listed
            or item.name in names
            or set() < {c[-1] for c in columns_in(item.tokens)} <= names
        ]


def select_blocks(tokens: Tokens) -> list[SelectBlock]:
    """Each comes before those that it reads from."""
    top = set(outermost(tokens))
    starts = [n for n, token in enumerate(tokens) if token.word == "SELECT"]
    first_top = min(top.intersection(starts), default=0)
    order = [n for n in starts if n >= first_top] + [n for n in starts[::-1] if n < first_top]
    return [_block(tokens[start + 1 :], start in top) for start in order]


def _block(tokens: Tokens, is_outermost: bool) -> SelectBlock:
    places = list(outermost(tokens))
    last = max(places, default=-1)
    end = closing(tokens, last) + 1 if at(tokens, last).text == "(" else last + 1
    marks = [n for n in places if tokens[n].word in CLAUSES | {"FROM"}]
    selected, groups = tokens[: min(marks, default=end)], None
    for start, stop in pairwise([*marks, end]):
        if tokens[start].word == "SELECT":
            break
        if tokens[start].word == "GROUP":
            groups = split(tokens[start + 2 : stop])
    partitions = []
    for place in range(len(selected)):
        if words(selected[place : place + 2]) == ["PARTITION", "BY"]:
            rest = selected[place + 2 :]
            partitions += columns_in([*_until(rest, ("ORDER", "ROWS", "RANGE"))])
    selected = selected[at(selected, 0).word == "DISTINCT" :]
    return SelectBlock(list(map(_item, split(selected))), groups, partitions, is_outermost)


def _until(tokens: Tokens, ends: Sequence[str]) -> Iterator[SqlToken]:
    for place in outermost(tokens):
        if tokens[place].word in ends:
            return
        yield tokens[place]


def _item(tokens: Tokens) -> SelectItem:
    last, before = tokens[-1], at(tokens, len(tokens) - 2)
    name = last.name.lower() if last.name and last.word not in _KEYWORDS else None
    if dotted(tokens, 0)[1] == len(tokens):
        return SelectItem(name, tokens)
    if name and before.word == "AS":
        return SelectItem(name, tokens[:-2])
    if name and (before.name or before.text == ")" or before.text.isdigit()):
        return SelectItem(name, tokens[:-1])
    return SelectItem(None, tokens)


def columns_in(tokens: Tokens) -> list[list[str]]:
    """The dotted names that are neither functions nor, after AS, types or aliases."""
    found, place = [], 0
    while place < len(tokens):
        names, end = dotted(tokens, place)
        is_word = tokens[place].word in _KEYWORDS or at(tokens, place - 1).word == "AS"
        if names and not is_word and at(tokens, end).text != "(":
            found.append([name.lower() for name in names])
        place = max(end, place + 1)
    return found


def equalities(tokens: Tokens) -> Iterator[tuple[list[str], list[str]]]:
    """Between two columns."""
    for place, token in enumerate(tokens):
        if token.text in ("=", "==", "<=>"):
            start = place - 1
            while at(tokens, start - 1).text == "." and start > 1:
                start -= 2
            right, end = dotted(tokens, place + 1)
            if right and (left := dotted(tokens, start)[0]) and at(tokens, end).text != "(":
                yield [name.lower() for name in left], [name.lower() for name in right]
        elif token.word == "USING" and at(tokens, place + 1).text == "(":
            for names in columns_in(tokens[place + 2 : closing(tokens, place + 1)]):
                yield names, names


def unqualified(tokens: Tokens) -> str:
    """The expression without its tables' aliases."""
    kept = (
        token.text + " " * (at(tokens, place + 1).start > token.end)
        for place, token in enumerate(tokens)
        if not (token.name and at(tokens, place + 1).text == ".")
        if not (token.text == "." and at(tokens, place - 1).name)
    )
    return "".join(kept)
