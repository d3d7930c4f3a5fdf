"""Make a benchmark's clean tables, and record their sizes and checksums."""

import json
import sys
from pathlib import Path

from datagen.tpc import tables
from harness.files import checksum, write_json


def main(benchmark: str, scale: float, parts: int, output: str) -> None:
    folder = Path(output).parent
    tables.generate(benchmark, folder, scale, parts)
    own = sorted(folder.iterdir())
    manifest = {
        "rows": {table.name: tables.row_count(table) for table in own},
        "sha256": {file.name: checksum(file) for table in own for file in tables.files_of(table)},
    }
    write_json(output, manifest)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
