"""Make the data set of one workload from the clean tables."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from datagen.tpc.planting import plant
from harness.files import write_json


def main(query: str, clean: str, scale: float, seed: int, output: str) -> None:
    write_json(output, asdict(plant(query, Path(clean).parent, Path(output).parent, scale, seed)))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
