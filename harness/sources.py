"""The source files behind each rule: a change to one re-runs that rule, and no other."""

from collections.abc import Iterable
from pathlib import Path

import rowsift
import subjects
from rowsift.cli.study import PACKAGED

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = Path(rowsift.__file__).resolve().parent


def _relative(paths: Iterable[Path]) -> list[str]:
    return sorted(str(p.relative_to(ROOT) if p.is_relative_to(ROOT) else p) for p in paths)


def library_sources(part: str = "") -> list[str]:
    """Wherever the library is: in the checkout, or installed."""
    found = (LIBRARY / part).rglob("*.py")
    return _relative(path for path in found if not path.is_relative_to(LIBRARY / PACKAGED))


def harness_sources(*modules: str) -> list[str]:
    return [f"harness/{module}.py" for module in modules]


def subject_sources(name: str) -> list[str]:
    """The subject's own files, and the private modules that all subjects share."""
    return _relative([*subjects.load(name).sources, *ROOT.glob("subjects/_*.py")])


def measurement_sources() -> list[str]:
    timing = harness_sources("answers", "clusters", "measure", "memory", "metrics", "trial")
    return timing + library_sources()
