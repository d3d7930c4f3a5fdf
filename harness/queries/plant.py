"""Make the data set of one workload from the clean tables."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from datagen.tpc.planting import plant, write_cured
from harness.files import write_json


def main(query: str, clean: str, scale: float, seed: int, output: str) -> None:
    tables, folder = Path(clean).parent, Path(output).parent
    workload = plant(query, tables, folder, scale, seed)
    write_cured(workload, tables, folder)
    write_json(output, asdict(workload))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
