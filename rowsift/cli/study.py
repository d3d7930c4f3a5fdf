"""The files of the study, which the wheel carries as data. The build runs this module too."""

import shutil
from pathlib import Path

PACKAGED = "_workflow"

_PATTERNS = (
    "Snakefile",
    *(f"{folder}/**/*" for folder in ("configs", "datagen", "harness", "subjects")),
    "results/reference/*.csv",  # for comparing a run with
)


def home() -> Path:
    """Inside the installed package, or else the checkout that it runs from."""
    package = Path(__file__).parents[1]
    return package / PACKAGED if (package / PACKAGED).is_dir() else package.parent


def files(root: Path) -> list[Path]:
    found = (path for pattern in _PATTERNS for path in root.glob(pattern))
    return sorted(p.relative_to(root) for p in found if p.is_file() and p.suffix != ".pyc")


def is_in(folder: Path) -> bool:
    return (folder / "Snakefile").is_file() and (folder / "harness" / "rules").is_dir()


def copy(root: Path, target: Path) -> None:
    for file in files(root):
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / file, target / file)
