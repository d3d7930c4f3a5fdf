"""The line of the user's code or SQL text at which an operator was written."""

import linecache
import re

from rowsift.core.code import Code, in_file, in_query, mentions
from rowsift.spark.flow import Read, Span, WrittenOperator

_CLAUSES = {
    "Aggregate": "GROUP BY",
    "Filter": "WHERE",
    "Generate": "LATERAL VIEW",
    "GlobalLimit": "LIMIT",
    "Project": "SELECT",
    "Sort": "ORDER BY",
    "Window": "OVER",
}
_IN_SQL = re.compile(r"== SQL.*?\(line (\d+), position \d+\) ==\n(.*)")
_IN_PYTHON = re.compile(r'"(\w+)" was called from\n(.+):(\d+)')


def code_of(operator: WrittenOperator, read: Read | None = None) -> Code | None:
    """Where a call or a clause has several lines, `read` picks the one that has its column."""
    site, span = operator.site, operator.span
    name = read and next((name for name in reversed(read.path) if name), read.name)
    if span is not None:
        own = (r for r in ([read] if read else operator.reads) if not r.only_passes)
        span = next((r.span for r in own if r.span and r.span.query == span.query), span)
        return in_query(span.query, _line_in(span, name), _clause(operator), site)
    if site is None:  # The DataFrame was made before we could watch.
        calls = (each.call for each in ([read] if read else operator.reads) if each.call)
        call = next(calls, None)
        return call and in_file(call.file, call.line, operator.kind)
    lines = range(site.line, site.last_line + 1)
    naming = [n for n in lines if name and mentions(linecache.getline(site.file, n), name)]
    if read and read.call and read.call.file == site.file and read.call.line in naming:
        naming = [read.call.line]
    return in_file(site.file, naming[0] if len(naming) == 1 else site.line, site.method)


def code_of_error(context: str, operator: WrittenOperator | None) -> Code | None:
    """From the place that Spark's message names, in the operator that raised, if that is known."""
    site, span = (operator.site, operator.span) if operator else (None, None)
    if operator and span and (found := _IN_SQL.match(context)):
        lines, line = span.query.split("\n"), int(found[1])
        if line <= len(lines) and found[2].strip(". ") in lines[line - 1]:
            return in_query(span.query, line, _clause(operator), site)
    if found := _IN_PYTHON.search(context):
        file, line = found[2], int(found[3])
        if site is None:
            return in_file(file, line, found[1])
        if file == site.file and site.line <= line <= site.last_line:
            return in_file(file, line, site.method)
    return None


def _line_in(span: Span, name: str | None) -> int:
    first = span.query.count("\n", 0, span.start) + 1
    lines = span.query[span.start : span.stop + 1].split("\n")
    return next((n for n, text in enumerate(lines, first) if name and mentions(text, name)), first)


def _clause(operator: WrittenOperator) -> str:
    return _CLAUSES.get(operator.kind, operator.kind.upper())
