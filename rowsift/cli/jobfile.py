"""Load the user's function from `JOB.py[:FUNCTION]`."""

import ast
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import cloudpickle

from rowsift.core.errors import UsageError
from rowsift.core.tracebacks import raised_here
from rowsift.dryrun.run import current


class JobFile(NamedTuple):
    path: Path
    function: str

    @staticmethod
    def named(text: str) -> "JobFile":
        path, _, function = text.rpartition(":")
        if not path or not function.isidentifier():
            path, function = text, "job"
        if not Path(path).is_file():
            raise UsageError(f"there is no job file {path}")
        try:
            ast.parse(Path(path).read_bytes(), path)
        except (SyntaxError, ValueError) as error:
            problem = f"{type(error).__name__}: {error}"
            raise UsageError(f"{Path(path).name} cannot be loaded: {problem}") from None
        return JobFile(Path(path).resolve(), function)

    def load(self) -> Callable[..., Any]:
        """Run the file within the dry run. Its and its neighbours' functions travel by value."""
        sys.path.insert(0, str(self.path.parent))
        imported = set(sys.modules)
        try:
            names = current().load(lambda: runpy.run_path(str(self.path)))
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            problem = " ".join(raised_here(error).summary.split())
            raise UsageError(f"{self.path.name} cannot be loaded: {problem}") from None
        for name in set(sys.modules) - imported:
            file = getattr(sys.modules[name], "__file__", None)
            if file and self.path.parent / name.partition(".")[0] in _homes(Path(file)):
                cloudpickle.register_pickle_by_value(sys.modules[name])
        function: Callable[..., Any] | None = names.get(self.function)
        if not callable(function):
            raise UsageError(f"{self.path.name} has no function {self.function}")
        return function


def _homes(file: Path) -> list[Path]:
    return [file.with_suffix(""), *file.parents] if file.suffix == ".py" else []
