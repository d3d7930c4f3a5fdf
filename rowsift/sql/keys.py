"""Which output columns of a query name a group: those made from its last grouping columns."""

from rowsift.spark import catalyst
from rowsift.spark.catalyst import Node

ROW_FILTERS = {"Filter", "GlobalLimit", "LocalLimit", "Offset", "Sort", "Tail"}
"""Operators that only choose and order rows."""

WRAPPERS = {
    "CollectMetrics",
    "RebalancePartitions",
    "Repartition",
    "RepartitionByExpression",
    "ResolvedHint",
    "SubqueryAlias",
    "View",
}
"""Operators that leave the rows as they are."""


def key_positions(root: Node, left_out: set[int]) -> list[int] | None:
    """The positions of the key's columns, or None. The key of the only group is empty."""
    keys = key_ids(root)
    positions = [n for n, column in enumerate(root.output) if catalyst.id_of(column) in keys]
    if positions := [n for n in positions if n not in left_out]:
        return positions
    chain = down_to_aggregate(root)
    return [] if chain and not any(map(catalyst.reads, chain[-1].grouping or ())) else None


def key_ids(node: Node) -> set[int]:
    if node.origin is not None:
        return set()
    if node.kind == "Aggregate":
        plain = (e for e in node.computed if catalyst.reads(e) and catalyst.aggregated(e) is None)
        return set(map(catalyst.id_of, plain))
    if node.kind.startswith("FlatMapGroups"):
        names = set(map(catalyst.name_of, node.grouping or ()))
        return {catalyst.id_of(c) for c in node.output if catalyst.name_of(c) in names}
    keys = set().union(*map(key_ids, node.children))
    if node.kind == "Project" and keys:
        return {catalyst.id_of(e) for e in node.computed if set() < catalyst.reads(e) <= keys}
    return keys


def down_to_aggregate(root: Node) -> list[Node] | None:
    """The operators from the root to the last aggregate, if each works row by row."""
    chain = [root]
    while (node := chain[-1]).kind != "Aggregate":
        if node.origin is not None or node.kind not in ROW_FILTERS | WRAPPERS | {"Project"}:
            return None
        chain.append(node.children[0])
    return chain
