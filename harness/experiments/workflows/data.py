"""Write the inputs of one workflow, with a manifest of their sizes and checksums."""

import json
import sys
from pathlib import Path
from random import Random

from harness.experiments.workflows.records import BY_WORKFLOW
from harness.files import checksum, write_json

MANIFEST = "manifest.json"


def generate(workflow: str, size: int, seed: int, folder: str | Path) -> None:
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    checksums, sizes = {}, {}
    for name, lines in BY_WORKFLOW[workflow](size, Random(seed)).items():
        path = folder / f"{name}.txt"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        checksums[name] = checksum(path)
        sizes[name] = path.stat().st_size
    write_json(folder / MANIFEST, {"seed": seed, "size": size, "bytes": sizes, "sha256": checksums})


if __name__ == "__main__":
    generate(**json.loads(sys.argv[1]))
