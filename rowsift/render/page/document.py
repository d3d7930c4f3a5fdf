"""The parts of the page, in the order in which the terminal gives them."""

from collections.abc import Iterator
from importlib.resources import files

from rowsift.core.report import Cause, Failure, Report, StepValues
from rowsift.core.text import counted
from rowsift.render import wording
from rowsift.render.page.chart import chart
from rowsift.render.page.markup import Markup, element

SIGNATURE = '<!doctype html>\n<meta name="generator" content="rowsift">\n'
"""How a page begins, so that an earlier one can be told from a file of the user's."""

_HEAD = """<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>rowsift report</title>
"""
_CAUSES_SHOWN = 100
_RECORDS_SHOWN = 250


def document(report: Report) -> str:
    return f"{SIGNATURE}{_HEAD}{element('body', fragment(report))}\n</html>\n"


def fragment(report: Report) -> Markup:
    style = Markup((files("rowsift.render.page") / "page.css").read_text("utf-8"))
    # A notebook would otherwise typeset what lies between two dollar signs of a record.
    classes = "rowsift tex2jax_ignore mathjax_ignore"
    return element("div", element("style", style), *_parts(report), class_=classes)


def _parts(report: Report) -> Iterator[Markup]:
    found = counted(len(report.causes or report.traces), "trace" if report.traces else "cause")
    yield element("h1", wording.ENDINGS.get(report.status, f"rowsift found {found}"))
    for remark in wording.remarks(report):
        yield element("p", remark, class_="remark")
    if report.failures and not report.causes:
        yield element("section", *_failure(report.failures[0]))
    for cause in report.causes[:_CAUSES_SHOWN]:
        yield element("section", *_cause(cause))
    if len(report.causes) > _CAUSES_SHOWN:
        yield element("p", f"The JSON report has {len(report.causes) - _CAUSES_SHOWN:,} more.")
    if report.timeline:
        start = [(0.0, report.input_records)] if report.input_records else []
        heading = element("h2", "Candidate records left")
        yield element("section", heading, chart(start + report.timeline))
    yield element("p", f"Method {report.method}. {wording.cost(report)}", class_="quiet")


def _failure(failure: Failure) -> Iterator[Markup]:
    kind, lines = wording.failure_lines(failure)
    yield element("h2", kind)
    yield element("pre", "\n".join(lines), class_="failure")


def _cause(cause: Cause) -> Iterator[Markup]:
    yield from _failure(cause.failure)
    yield element("h3", wording.heading(cause))
    rows = [element("tr", *(element("th", name) for name in ("Role", "Place", "Record")))]
    for record in wording.culprits_first(cause, _RECORDS_SHOWN):
        texts = wording.place(record), wording.clipped(record.text)
        cells = (
            element("td", record.role or ""),
            *(element("td", element("code", t)) for t in texts),
        )
        rows.append(element("tr", *cells, class_=record.role or ""))
    yield element("table", *rows)
    if cause.size > _RECORDS_SHOWN:
        yield element("p", f"and {cause.size - _RECORDS_SHOWN:,} more", class_="quiet")
    if any(record.role == "witness" for record in cause.records):
        meaning = "The failure needs a witness too, but an ordinary record can take its place."
        yield element("p", meaning, class_="quiet")
    if cause.steps:
        yield element("h3", "On the way: what each operator makes of these records alone")
        yield element("ol", *map(_step, cause.steps))


def _step(step: StepValues) -> Markup:
    values = "\n".join(wording.step_values(step))
    return element(
        "li",
        element("code", wording.clipped(step.operator)),
        element("pre", values, class_="failure" if step.crashed else ""),
    )
