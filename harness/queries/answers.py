"""An answer about a query, in the form in which a trial hands it to the judge."""

from typing import TypedDict


class ReportedRow(TypedDict):
    file: str
    row: int
    text: str
    role: str | None


class QueryAnswer(TypedDict):
    key: list[str]
    """The text of the values that name the failing output."""
    is_minimal_cause: bool
    """Whether it claims that its rows fail alone, and that none can be left out."""
    rows: list[ReportedRow]
