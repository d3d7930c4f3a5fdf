"""Generate a benchmark's clean tables with `tpcgen-cli`, as `<table>/<table>.<part>.parquet`."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

from datagen.tpc import parquet

SPLIT_ABOVE_BYTES = 8_000_000


def generate(benchmark: str, folder: Path, scale: float, parts: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    program = Path(sysconfig.get_path("scripts"), "tpcgen-cli")
    options = [f"--scale-factor={scale}", f"--parts={parts}", f"--output-dir={folder}", "--quiet"]
    subprocess.run([program, benchmark, "parquet", *options], check=True)
    # The generator leaves some large tables in one file, which each fault would have to copy.
    for table in folder.iterdir():
        first, *others = files_of(table)
        if not others and first.stat().st_size > SPLIT_ABOVE_BYTES:
            parquet.split(first, [table / f"{table.name}.{n + 1}.parquet" for n in range(parts)])


def files_of(table: Path) -> list[Path]:
    return sorted(table.glob("*.parquet"))


def row_count(table: Path) -> int:
    return sum(map(parquet.row_count, files_of(table)))
