"""A run of a job can have several outputs: what it returns, and each write."""

from dataclasses import dataclass
from typing import Any

from rowsift.core.errors import UsageError
from rowsift.dryrun.readback import Output
from rowsift.dryrun.run import Run

_RETURNED = ""


def outputs_of(run: Run) -> list[Output]:
    """The main one first: what the job returns, or else its last write."""
    returned = [] if run.returned is None else [Output(_RETURNED, 0, run.returned)]
    if not returned and not run.outputs and run.crash is None:
        raise UsageError("the job neither returns nor writes an RDD or a DataFrame")
    return returned + run.outputs[-1:] + run.outputs[:-1]


def label(output: Output) -> str:
    if output.target == _RETURNED:
        return "what the job returns"
    return (
        f"write {output.occurrence + 1} to {output.target}"
        if output.occurrence
        else (f"the write to {output.target}")
    )


@dataclass(frozen=True)
class OutputName:
    """Finds the output that failed again, in a run on other records."""

    target: str
    occurrence: int
    columns: Any
    rank: int
    """Among the outputs with these columns."""
    others: frozenset[str]
    """The other targets of the full run."""

    @staticmethod
    def of(output: Output, outputs: list[Output]) -> "OutputName":
        alike = [id(other.data) for other in outputs if _columns(other) == _columns(output)]
        others = frozenset(other.target for other in outputs) - {output.target}
        rank = alike.index(id(output.data))
        return OutputName(output.target, output.occurrence, _columns(output), rank, others)

    def among(self, outputs: list[Output]) -> Output | None:
        for output in outputs:
            if (output.target, output.occurrence) == (self.target, self.occurrence):
                return output
        # The target's name may change from run to run, as one with the time in it does.
        alike = [output for output in outputs if _columns(output) == self.columns]
        found = alike[min(self.rank, len(alike) - 1)] if alike else None
        return found if found and found.target not in self.others else None


def _columns(output: Output) -> Any:
    return list(getattr(output.data, "columns", ()))
