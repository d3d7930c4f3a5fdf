"""Tell from a script's source whether what its actions return decides which plan it builds.

Names are followed without regard to scope or order, which errs towards saying that it does.
"""

import ast
import linecache
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_REPORTING = {
    *("critical", "debug", "error", "exception", "exit", "info", "log", "print", "printSchema"),
    *("quit", "show", "stop", "unpersist", "warn", "warning"),
}
_CHANGING = ("add", "append", "extend", "pop", "remove", "set", "update")
_BINDING = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class ActionSite(NamedTuple):
    name: str
    file: str
    line: int


def decide_a_branch(actions: Iterable[ActionSite], files: Iterable[str]) -> bool:
    """`files` are those of the script's other calls on Spark."""
    sites, sources, nodes = set(actions), set[ast.AST](), list[ast.AST]()
    for file in {*files, *(site.file for site in sites)}:
        try:
            own = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
        except (SyntaxError, ValueError):
            continue
        nodes += own
        sources.update(n for n in own for s in sites if s.file == file and _is_call_at(n, s))
    flow = _DataFlow(nodes, sources)
    return any(map(flow.is_deciding, nodes))


def _is_call_at(node: ast.AST, site: ActionSite) -> bool:
    if not isinstance(node, ast.Call) or _name_of(node.func) != site.name:
        return False
    return node.lineno <= site.line <= (node.end_lineno or node.lineno)


class _DataFlow:
    def __init__(self, nodes: list[ast.AST], sources: set[ast.AST]) -> None:
        self._nodes, self._sources, self._names = nodes, sources, set[str]()
        self._functions = {node.name: node for node in nodes if isinstance(node, _FUNCTIONS)}
        while new := {name for node in nodes for name in self._given_data(node)} - self._names:
            self._names |= new

    def is_deciding(self, node: ast.AST) -> bool:
        if isinstance(node, ast.If | ast.While) and self._has_data(node.test):
            return self._differ(node, [node.body, node.orelse])
        if isinstance(node, ast.For) and self._has_data(node.iter):
            return self._differ(node, [node.body])
        if isinstance(node, ast.Match) and self._has_data(node.subject):
            return self._differ(node, [case.body for case in node.cases])
        if isinstance(node, ast.Subscript) and self._has_data(node.slice):
            return node not in self._reported()
        if isinstance(node, ast.IfExp) and self._has_data(node.test):
            return node not in self._reported()
        return False

    def _differ(self, branch: ast.stmt, arms: list[list[ast.stmt]]) -> bool:
        """A mere guard, around an action or before an exit, leaves one plan or none."""
        within = set(ast.walk(branch))
        bound = {name for node in within for name in _bound_by(node)}
        outside = set(self._nodes) - within - self._reported()
        is_used = any(_name_of(node) in bound for node in outside)
        gives = any(isinstance(node, ast.Return) and _is_made(node.value) for node in within)
        return is_used or gives or sum(not all(map(_only_reports, arm)) for arm in arms) > 1

    def _reported(self) -> set[ast.AST]:
        lines = (n for n in self._nodes if isinstance(n, ast.Expr | ast.Raise) and _only_reports(n))
        return {part for line in lines for part in ast.walk(line)}

    def _given_data(self, node: ast.AST) -> Iterator[str]:
        """The variables, functions and parameters to which this node hands such a value."""
        if isinstance(node, _BINDING) and self._has_data(node.value):
            yield from _bound_by(node)
        elif isinstance(node, ast.For | ast.comprehension) and self._has_data(node.iter):
            yield from _targets(node.target)
        elif isinstance(node, _FUNCTIONS):
            if any(isinstance(n, ast.Return) and self._has_data(n.value) for n in ast.walk(node)):
                yield node.name
        elif isinstance(node, ast.Call) and (called := self._functions.get(_name_of(node.func))):
            parameters = [each.arg for each in called.args.args if each.arg not in ("self", "cls")]
            given = [*zip(parameters, node.args, strict=False)]
            given += [(keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg]
            yield from (name for name, value in given if self._has_data(value))

    def _has_data(self, value: ast.AST | None) -> bool:
        parts = ast.walk(value) if value else ()
        return any(part in self._sources or _name_of(part) in self._names for part in parts)


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _BINDING):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield from _targets(target)
    elif isinstance(node, ast.Attribute) and node.attr in _CHANGING:
        yield from _targets(node.value)


def _targets(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Tuple | ast.List):
        for part in node.elts:
            yield from _targets(part)
    elif isinstance(node, ast.Subscript | ast.Starred):
        yield from _targets(node.value)
    elif name := _name_of(node):
        yield name


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _is_made(value: ast.AST | None) -> bool:
    """A bare constant is an exit status."""
    return value is not None and not isinstance(value, ast.Constant)


def _only_reports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        call = statement.value
        return not isinstance(call, ast.Call) or _name_of(call.func) in _REPORTING
    return isinstance(statement, ast.Raise | ast.Pass | ast.Return | ast.Continue | ast.Assert)
