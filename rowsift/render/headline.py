"""The one sentence that a report opens with: this value, here, met this line, and gave this."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from rowsift.core.fields import Field
from rowsift.core.report import Cause, Drop, Failure, Record, Report
from rowsift.core.text import counted, inert
from rowsift.render import wording
from rowsift.render.wording import clipped

_VALUE, _OUTCOME = 60, 120
_DIGITS = 10
_LONG_FLOAT = re.compile(r"(?:(?<==)|(?<=, ))-?(?!0\.000)(\d+)\.\d{7,}(?=, |\)|$)")


class Phrase(NamedTuple):
    text: str
    kind: Literal["words", "value", "place", "outcome"] = "words"


def headline(report: Report) -> list[Phrase]:
    if ending := wording.ending(report):
        return [Phrase(ending)]
    if not report.causes:
        return [Phrase(f"rowsift found {counted(len(report.traces), 'trace')}.")]
    cause, rest = wording.groups(report)[0]
    if rest:
        size = cause.size + rest.size - sum(r.role == "witness" for r in cause.records)
        blamed = [record for record in cause.records if record.role == "culprit"] + rest.records
        cause = replace(cause, records=blamed, size=size)
    if cause.drop:
        return _dropped(cause, cause.drop, len(report.causes) - 1)
    if moved := cause.movement:
        loss = [Phrase("Removed: ")] * (moved.removed == cause.size)
        output = Phrase(clipped(cause.failure.summary, _OUTCOME), "outcome")
        made = Phrase(f" made {moved.share:.0%} of the change in ")
        return [*loss, *_subject(cause), made, output, Phrase(".")]
    met = [Phrase(" met "), Phrase(wording.code_place(cause.code), "place")] if cause.code else []
    verb, outcome = _outcome(cause.failure)
    sentence = [
        *_subject(cause),
        *_fault(cause),
        *met,
        Phrase(f"{' and' * bool(met)} {verb} "),
        outcome,
    ]
    others = len(wording.groups(report)) - 1
    more = f" {counted(others, 'more cause')} follow{'s' * (others == 1)}." if others else ""
    return [*sentence, Phrase("." + more)]


def _dropped(cause: Cause, drop: Drop, others: int) -> list[Phrase]:
    expected = Phrase(clipped(cause.failure.summary, _OUTCOME), "outcome")
    if drop.kind == "no input":
        return [Phrase("No input records could make a row where "), expected, Phrase(".")]
    step = Phrase(wording.code_place(cause.code), "place") if cause.code else Phrase("a step")
    count, subject = wording.dropped(cause), [Phrase("A row")]
    is_many = count > 1 or (count == 1 and not drop.is_counted)
    if culprits := [record for record in cause.records if record.role == "culprit"]:
        place = Phrase(wording.place(culprits[0]), "place")
        many = [Phrase(f"{count:,} records, such as "), place, Phrase(",")]
        many = many if drop.is_counted else [Phrase("Records such as "), place]
        subject = many if is_many else [Phrase("The record in "), place]
    verb = Phrase(f" {'were' if is_many else 'was'} dropped by ")
    if drop.kind == "null in list" and culprits:
        subject, verb = [Phrase("The null in "), place], Phrase(" let no row through ")
    more = f" {counted(others, 'more step')} dropped others." if others else ""
    return [
        *subject,
        verb,
        step,
        Phrase(": "),
        Phrase(clipped(drop.reason), "value"),
        Phrase("." + more),
    ]


def _subject(cause: Cause) -> list[Phrase]:
    if pattern := cause.pattern:
        rows = f"{counted(pattern.rows, 'record')} of {inert(pattern.input)} where "
        return [Phrase(rows), Phrase(clipped(pattern.where), "value")]
    blamed = [record for record in cause.records if record.role == "culprit"]
    is_all_listed = len(cause.records) == cause.size
    if not blamed and any(record.role for record in cause.records):
        return [Phrase("Records such as "), Phrase(wording.place(cause.records[0]), "place")]
    if not (blamed := blamed or cause.records):
        return [Phrase(counted(cause.size, "record"))]
    first = blamed[0]
    if len(blamed) == 1:
        return _located(first)
    if len(blamed) == 2 and first.marked == blamed[1].marked:
        second = Phrase(wording.place(blamed[1]), "place")
        return [*_located(first, "The records in "), Phrase(" and "), second]
    count = len(blamed) if is_all_listed else cause.size
    return [Phrase(f"{count:,} records, such as "), *_located(first, "the one in "), Phrase(",")]


def _fault(cause: Cause) -> list[Phrase]:
    """What is wrong with the records, where the subject does not say."""
    if cause.repetition:
        comma = "," * (_subject(cause)[-1].text != ",")
        what = "repeats another" if cause.size == 1 else "repeat other records"
        return [Phrase(f"{comma} which {what},")]
    marked = (own for record in cause.records for own in record.marked)
    if cause.pattern and (own := next(marked, None)) and own.name not in cause.pattern.where:
        return [Phrase(", such as one with "), Phrase(_with_value(own), "value"), Phrase(",")]
    return []


def _with_value(own: Field) -> str:
    return f"{inert(own.name)} = {clipped(own.value, _VALUE)}"


def _rounded(number: re.Match[str]) -> str:
    return str(round(float(number[0]), max(_DIGITS - len(number[1].lstrip("0")), 2)))


def _located(record: Record, without_value: str = "The record in ") -> list[Phrase]:
    place = Phrase(wording.place(record), "place")
    if record.is_whole_file:
        return [Phrase("The file "), place]
    value = " with ".join(map(_with_value, record.marked))
    if not value and record.row is not None:
        return [Phrase(without_value), place]
    return [Phrase(value or f"'{clipped(record.text, _VALUE)}'", "value"), Phrase(" in "), place]


def _outcome(failure: Failure) -> tuple[str, Phrase]:
    kind, (first, *_) = wording.failure_lines(failure)
    if kind == "Wrong output":
        return "gave", Phrase(clipped(_LONG_FLOAT.sub(_rounded, first), _OUTCOME), "outcome")
    # Spark's own messages go on with advice.
    error = first[1 : first.index("]")] if first.startswith("[") and "]" in first else first
    error = re.sub(r":\W*$", "", error)  # The message begins on the next line.
    verb = "hung:" if kind == "Hang" else "crashed with"
    return verb, Phrase(clipped(error.rstrip("."), _OUTCOME), "outcome")
