"""Generate the inputs of the tuning experiments: lines of JSON, and a Parquet table."""

import json
import random
import sys
from datetime import date
from pathlib import Path
from typing import Any

from harness.files import checksum, write_json

MANIFEST = "manifest.json"
USERS = 200_000
FIRST_DAY, DAYS = date(2020, 1, 1), 1000
FIRST_CODE = 100_000  # All codes have six digits, so each number has one spelling.

_PAYLOAD_BYTES = 75  # With the other fields, a line has about 200 bytes.
_TABLE_FILES, _ROW_GROUPS_EACH = 4, 16


def parts(folder: Path, count: int) -> list[Path]:
    return [folder / "lines" / f"part-{number:04}.jsonl" for number in range(count)]


def _write_lines(path: Path, lines: int, seed: str) -> None:
    draw = random.Random(seed)
    with path.open("w") as file:
        file.writelines(
            f'{{"user":{draw.randrange(USERS)},"amount":{draw.getrandbits(10)},'
            f'"payload":"{draw.randbytes(_PAYLOAD_BYTES).hex()}"}}\n'
            for _ in range(lines)
        )


def _write_table(folder: Path, rows: int, seed: int) -> list[Path]:
    """Rows are in order of time, as a log's are. Each column but `amount` rises with the day."""
    # Here, so that the drivers under measurement need not load them.
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    draw = np.random.default_rng(seed)
    paths = [folder / f"part-{number}.parquet" for number in range(_TABLE_FILES)]
    for path, numbers in zip(paths, np.array_split(np.arange(rows), len(paths)), strict=True):
        offsets = (numbers * DAYS // rows).astype("int32")
        days = pa.array(np.datetime64(FIRST_DAY) + offsets.astype("timedelta64[D]"))
        codes = pa.array(offsets + FIRST_CODE)
        columns = {
            "day": days,
            "day_text": days.cast(pa.string()),
            "code": codes,
            "code_long": codes.cast(pa.int64()),
            "code_text": codes.cast(pa.string()),
            "amount": draw.integers(1 << 32, size=len(numbers)),
        }
        pq.write_table(pa.table(columns), path, row_group_size=-(-len(numbers) // _ROW_GROUPS_EACH))
    return paths


def generate(folder: str, seed: int, part_lines: int, part_count: int, table_rows: int) -> None:
    root = Path(folder)
    for name in ("lines", "table"):
        (root / name).mkdir(parents=True, exist_ok=True)
    texts = parts(root, part_count)
    for number, path in enumerate(texts):
        _write_lines(path, part_lines, f"{seed}-{number}")
    files = texts + _write_table(root / "table", table_rows, seed)
    manifest: dict[str, Any] = {"seed": seed, "part_lines": part_lines, "table_rows": table_rows}
    manifest["sha256"] = {path.relative_to(root).as_posix(): checksum(path) for path in files}
    write_json(root / MANIFEST, manifest)


if __name__ == "__main__":
    generate(**json.loads(sys.argv[1]))
