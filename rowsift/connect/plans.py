"""Walk and rewrite the client's plans. In ours, a numbered placeholder stands for each input."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from rowsift.spark.connect_client import Relation, copied, message, new_plan_id

_PLACEHOLDER = "rowsift_input_"
_COUNTED = re.compile(r'plan_id: \d+|_temp_view_\w+|rowsift_view_\d+|"[xyz]_\d+"')


def kind_of(given: Any) -> str:
    """Of a relation, an expression or a command: the name of the field that is set."""
    return str(given.WhichOneof(given.DESCRIPTOR.oneofs[0].name))


def body_of(given: Any) -> Any:
    return getattr(given, kind_of(given))


def parts(given: Any) -> Iterator[Any]:
    """The messages directly within one."""
    for field, value in given.ListFields():
        if field.message_type is None or field.message_type.name in ("Literal", "DataType"):
            continue
        if hasattr(value, "ListFields"):
            yield value
        else:
            members = value.values() if field.message_type.GetOptions().map_entry else value
            yield from (member for member in members if hasattr(member, "ListFields"))


def within(given: Any, name: str | None = None) -> list[Any]:
    """All the messages of one type, outer ones first."""
    found, pending = [], [given]
    while pending:
        each = pending.pop()
        found += [each] if name in (None, each.DESCRIPTOR.name) else []
        pending += reversed(list(parts(each)))
    return found


def children(given: Any) -> Iterator[Relation]:
    for part in parts(given):
        yield from [part] if part.DESCRIPTOR.name == "Relation" else children(part)


def placeholder(number: int) -> Relation:
    relation = message("Relation")
    relation.read.named_table.unparsed_identifier = f"{_PLACEHOLDER}{number}"
    return relation


def number_of(relation: Relation) -> int | None:
    """None unless it is a placeholder."""
    name = relation.read.named_table.unparsed_identifier
    return int(name.removeprefix(_PLACEHOLDER)) if name.startswith(_PLACEHOLDER) else None


def inputs_of(relation: Relation) -> set[int]:
    return {n for each in within(relation, "Relation") if (n := number_of(each)) is not None}


def put(node: Relation, other: Relation) -> None:
    """Replace a node. It keeps its ID, by which the columns above it name their DataFrame."""
    common = copied(node.common) if node.HasField("common") else None
    node.CopyFrom(other)
    if common is not None:
        node.common.CopyFrom(common)


def bound(given: Any, rows: Callable[[int], Relation]) -> Any:
    """A copy, with rows in the place of each placeholder."""
    copy = copied(given)
    for node in within(copy, "Relation"):
        if (number := number_of(node)) is not None:
            put(node, rows(number))
    return copy


def renumbered(relation: Relation) -> Relation:
    """A copy with IDs of its own, so that it is not confused with a DataFrame in the same plan."""
    copy, ids = copied(relation), defaultdict[int, int](new_plan_id)
    for each in within(copy):
        field = each.DESCRIPTOR.fields_by_name.get("plan_id")
        if field and (not field.has_presence or each.HasField("plan_id")):
            each.plan_id = ids[each.plan_id]
    return copy


def unobserved(relation: Relation) -> Relation:
    """A copy without observations, of which one query cannot have two with the same name."""
    copy = copied(relation)
    for node in reversed(within(copy, "Relation")):
        if kind_of(node) == "collect_metrics":
            observed = copied(node.collect_metrics.input)
            node.filter.input.CopyFrom(observed)
            node.filter.condition.literal.boolean = True
    return copy


def fetched(relation: Relation) -> Relation:
    """The rows behind an action."""
    if kind_of(relation) in ("show_string", "html_string"):
        shown = body_of(relation)
        relation = copied(relation)
        relation.limit.input.CopyFrom(shown.input)
        relation.limit.limit = shown.num_rows + 1
    return unobserved(relation)


def aliased(relation: Relation, name: str) -> Relation:
    alias = message("Relation", subquery_alias=message("SubqueryAlias", input=relation, alias=name))
    alias.common.plan_id = new_plan_id()
    return alias


def of_sql(text: str) -> Relation:
    return message("Relation", sql=message("SQL", query=text))


def are_alike(one: Relation, other: Relation) -> bool:
    """Whether two runs of a job made the same plan, but for the names that the client counts up."""
    return _COUNTED.sub("", str(one)) == _COUNTED.sub("", str(other))
