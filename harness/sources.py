"""The source files behind each rule: a change to one re-runs that rule, and no other."""

from collections.abc import Iterable
from pathlib import Path

import subjects

ROOT = Path(__file__).resolve().parents[1]


def _relative(paths: Iterable[Path]) -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in paths)


def harness_sources(*modules: str) -> list[str]:
    return [f"harness/{module}.py" for module in modules]


def subject_sources(name: str) -> list[str]:
    """The subject's own files, and the private modules that all subjects share."""
    return _relative([*subjects.load(name).sources, *ROOT.glob("subjects/_*.py")])


def measurement_sources() -> list[str]:
    timing = harness_sources("answers", "clusters", "measure", "memory", "metrics", "trial")
    return timing + _relative(ROOT.glob("rowsift/**/*.py"))
