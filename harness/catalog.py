"""Find the experiments, and what each one makes, from the folders of `harness/experiments/`."""

import symtable
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import yaml

FOLDER = Path(__file__).resolve().with_name("experiments")
OUTPUTS = "outputs.yaml"

OutputKind = Literal["tables", "figures"]
_MODULES = {"tables": "tables", "figures": "plots"}


class CatalogError(ValueError):
    """A mistake in an experiment's folder."""

    def __init__(self, file: Path, problem: str) -> None:
        super().__init__(f"Bad experiment: {file.parent.name}/{file.name}: {problem}")


@dataclass(frozen=True)
class TableOrFigure:
    """A table or a figure, built by the function of the same name in its experiment's module."""

    name: str
    experiment: str
    module: str
    results: list[str]
    """The result files that the function takes, in order."""

    def builder(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(import_module(self.module), self.name)
        return function


@dataclass(frozen=True)
class Experiment:
    """One folder of `harness/experiments/`, as its `outputs.yaml` describes it."""

    name: str
    results: Mapping[str, Mapping[str, Any] | None]
    """The result files that it measures, each with the place of its times if it has any."""
    tables: Mapping[str, list[str]]
    figures: Mapping[str, list[str]]

    @property
    def folder(self) -> Path:
        return FOLDER / self.name

    def read(self, file: str) -> dict[str, Any]:
        """One of the folder's YAML files. One that is absent is empty."""
        return _read(self.folder / file) if (self.folder / file).exists() else {}


@cache
def experiments() -> dict[str, Experiment]:
    """By name. A folder is an experiment if it has an `outputs.yaml`."""
    found = {file.parent.name: _load(file) for file in sorted(FOLDER.glob(f"[!_.]*/{OUTPUTS}"))}
    measured = {result for experiment in found.values() for result in experiment.results}
    owners: dict[tuple[str, str], str] = {}
    for experiment in found.values():
        file = experiment.folder / OUTPUTS
        for kind in ("results", *_MODULES):
            for name in getattr(experiment, kind):
                if (owner := owners.setdefault((kind, name), experiment.name)) != experiment.name:
                    raise CatalogError(file, f"{name} is also one of the {kind} of {owner}")
        for name, results in [*experiment.tables.items(), *experiment.figures.items()]:
            if not isinstance(results, list) or not results or not measured.issuperset(results):
                choices = ", ".join(sorted(measured))
                raise CatalogError(file, f"{name} needs a list of result files among {choices}")
    return found


def outputs(kind: OutputKind) -> dict[str, TableOrFigure]:
    """The tables or the figures of all experiments, by name."""
    return {
        name: TableOrFigure(
            name, own.name, f"harness.experiments.{own.name}.{_MODULES[kind]}", results
        )
        for own in experiments().values()
        for name, results in getattr(own, kind).items()
    }


def check_builders() -> None:
    """Raise unless each table and figure has its function. Imports would take seconds."""
    for experiment in experiments().values():
        for kind, module in _MODULES.items():
            file, listed = experiment.folder / f"{module}.py", getattr(experiment, kind)
            defined = _names_in(file) if listed and file.exists() else set()
            if missing := ", ".join(name for name in listed if name not in defined):
                problem = f"it has no function {missing}, which {OUTPUTS} lists under {kind}"
                raise CatalogError(file, problem)


def result_owners() -> dict[str, str]:
    """For each result file, the experiment that measures it."""
    return {result: own.name for own in experiments().values() for result in own.results}


def _names_in(file: Path) -> set[str]:
    """The names that a module defines or imports."""
    try:
        table = symtable.symtable(file.read_text(encoding="utf-8"), file.name, "exec")
    except SyntaxError as error:
        raise CatalogError(file, f"line {error.lineno}: {error.msg}") from None
    return {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}


def _load(file: Path) -> Experiment:
    listed: dict[str, Any] = {"results": {}, "tables": {}, "figures": {}} | _read(file)
    if len(listed) > 3 or not all(isinstance(part, dict) for part in listed.values()):
        raise CatalogError(file, "it takes the mappings results, tables and figures, and no others")
    return Experiment(file.parent.name, **listed)


def _read(file: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(file.read_text(encoding="utf-8")) or {}
    except yaml.YAMLError as error:
        raise CatalogError(file, " ".join(str(error).split())) from None
    if not isinstance(content, dict):
        raise CatalogError(file, "it must be a mapping")
    return content
