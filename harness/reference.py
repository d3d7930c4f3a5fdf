"""Copy a finished standard run into the two committed `reference` folders."""

import shutil
import sys
from pathlib import Path

SIZE = "standard"
KEPT = {"results": ("*.csv", "environment.json", "tables/*"), "paper_figures": ("*.pdf", "*.png")}


def publish(root: Path) -> None:
    if not (root / "results" / SIZE / "verified" / "all").exists():
        sys.exit(f"There is no finished {SIZE} run to copy; run `make reproduce` first.")
    for folder, patterns in KEPT.items():
        run, reference = root / folder / SIZE, root / folder / "reference"
        shutil.rmtree(reference, ignore_errors=True)
        for source in (path for pattern in patterns for path in run.glob(pattern)):
            target = reference / source.relative_to(run)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


if __name__ == "__main__":
    publish(Path.cwd())
