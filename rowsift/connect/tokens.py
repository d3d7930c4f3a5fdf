"""Read SQL text as far as a client must: its words, and the places where it names a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(\s+|--(?:\\\n|[^\r\n])*)|[rR](?:'[^']*'|"[^"]*")|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
    r"|`(?:``|[^`])*`|\w+|<=>|==|[<>!]=|/\*|.",
    re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*(?!\+)|\*/")
CLAUSES = {
    *("SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "WINDOW", "QUALIFY"),
    *("UNION", "EXCEPT", "INTERSECT", "MINUS", "SORT", "CLUSTER", "DISTRIBUTE"),
}
_NO_ALIAS = CLAUSES | {
    *("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "SEMI", "ANTI", "NATURAL", "ON", "USING"),
    *("LATERAL", "PIVOT", "UNPIVOT"),
}
_NO_TABLE = {"SELECT", "WITH", "VALUES", "LATERAL", "FROM", "TABLE"}
_TIME_TRAVEL = {"VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME"}


class SqlToken(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text.upper()

    @property
    def name(self) -> str | None:
        """As it is written, if it may be an identifier."""
        if self.text[:1] == "`":
            return self.text[1:-1].replace("``", "`")
        return self.text if re.fullmatch(r"(?!\d+$)\w+", self.text) else None


_END = SqlToken("", 0, 0)


class TableMention(NamedTuple):
    names: list[str]
    start: int
    end: int
    is_versioned: bool
    """Whether a clause such as VERSION AS OF is part of it."""
    alias: str | None
    takes_alias: bool


def tokens_of(text: str) -> list[SqlToken]:
    """Without comments and hints."""
    tokens, position = [], 0
    while found := _TOKEN.match(text, position):
        position = found.end()
        if found[0] == "/*":
            position = _end_of_comment(text, position)
        elif not found[1]:
            tokens.append(SqlToken(found[0], *found.span()))
    return tokens


def _end_of_comment(text: str, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        if (depth := depth + (1 if edge[0] == "/*" else -1)) == 0:
            return edge.end()
    return len(text)


def at(tokens: Sequence[SqlToken], place: int) -> SqlToken:
    return tokens[place] if 0 <= place < len(tokens) else _END


def words(tokens: Sequence[SqlToken]) -> list[str]:
    return [token.word for token in tokens]


def dotted(tokens: Sequence[SqlToken], place: int) -> tuple[list[str], int]:
    """The parts of the name that begins here, and the place after it."""
    names: list[str] = []
    while (name := at(tokens, place).name) is not None:
        names.append(name)
        if at(tokens, place + 1).text != ".":
            return names, place + 1
        place += 2
    return names, place


def names_in(identifier: str) -> list[str]:
    return dotted(tokens_of(identifier), 0)[0] or [identifier]


def closing(tokens: Sequence[SqlToken], place: int) -> int:
    """The place of the bracket that closes the one here."""
    depth = 0
    for later in range(place, len(tokens)):
        if (depth := depth + {"(": 1, ")": -1}.get(tokens[later].text, 0)) == 0:
            return later
    return len(tokens)


def outermost(tokens: Sequence[SqlToken]) -> Iterator[int]:
    """The places that are within no brackets, until one closes."""
    place = 0
    while place < len(tokens) and tokens[place].text != ")":
        yield place
        place = closing(tokens, place) + 1 if tokens[place].text == "(" else place + 1


def split(tokens: Sequence[SqlToken]) -> list[Sequence[SqlToken]]:
    """At the outermost commas."""
    commas = [place for place in outermost(tokens) if tokens[place].text == ","]
    spans = zip([-1, *commas], [*commas, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in spans if end > start + 1]


@dataclass
class _Bracket:
    expects_table: bool = False
    is_query: bool = False
    is_in_from: bool = False
    is_in_with: bool = False
    defined: set[str] = field(default_factory=set)
    defining: str | None = None


def table_mentions(tokens: Sequence[SqlToken]) -> Iterator[TableMention]:
    """In a query. The names that its WITH clauses define are left out."""
    stack, place = [_Bracket(is_query=True)], 0
    while place < len(tokens):
        own, word, before = stack[-1], tokens[place].word, at(tokens, place - 1).word
        expects, own.expects_table = own.expects_table, False
        if word == "(":
            stack.append(_Bracket(expects, expects, expects))
        elif word == ")" and stack[1:]:
            stack.pop()
            if (outer := stack[-1]).defining and at(tokens, place + 1).word != "AS":
                outer.defined.add(outer.defining)
        elif before == ".":
            pass
        elif expects and word not in _NO_TABLE and tokens[place].name is not None:
            mention, place = _mention(tokens, place)
            is_defined = any(mention.names[0].lower() in each.defined for each in stack)
            if at(tokens, place).text != "(" and (mention.names[1:] or not is_defined):
                yield mention
            continue
        elif word == "WITH" and before in ("", "("):
            own.is_in_with, own.is_in_from = True, False
        elif own.is_in_with and before in ("WITH", ",", "RECURSIVE") and word != "RECURSIVE":
            own.defining = (tokens[place].name or "").lower()
            own.defined |= {own.defining} if before == "RECURSIVE" else set()
        elif word in CLAUSES or word == "VALUES" or (word, before) == ("VIEW", "LATERAL"):
            own.is_query |= word == "SELECT"
            own.is_in_from = own.is_in_with = False
        elif word == "FROM" and own.is_query and not _is_comparison(tokens, place):
            own.expects_table, own.is_in_from, own.is_in_with = True, True, False
        elif word == "JOIN" or (word == "," and own.is_in_from):
            own.expects_table = True
        place += 1


def _is_comparison(tokens: Sequence[SqlToken], place: int) -> bool:
    return at(tokens, place - 1).word == "DISTINCT" and at(tokens, place - 2).word in ("IS", "NOT")


def _mention(tokens: Sequence[SqlToken], start: int) -> tuple[TableMention, int]:
    names, end = dotted(tokens, start)
    clause = end + (at(tokens, end).word == "FOR")
    follows = words(tokens[clause + 1 : clause + 3])
    if is_versioned := at(tokens, clause).word in _TIME_TRAVEL and follows == ["AS", "OF"]:
        end = clause + 4 + (at(tokens, clause + 3).word in ("TIMESTAMP", "DATE"))
        end = closing(tokens, end) + 1 if at(tokens, end).text == "(" else end
    after = at(tokens, end + (at(tokens, end).word == "AS"))
    alias = None if after.word in _NO_ALIAS | {"TABLESAMPLE"} else after.name
    takes_alias = alias is None and after.word != "TABLESAMPLE"
    span = tokens[start].start, at(tokens, end - 1).end
    return TableMention(names, *span, is_versioned, alias, takes_alias), end
