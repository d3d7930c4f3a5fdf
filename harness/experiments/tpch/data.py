"""Generate the tables with tpchgen-cli, and plant one fault for each query in a real row."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import SparkSession

from harness.clusters import connect
from harness.experiments.tpch.parquet import change_row, row_count
from harness.experiments.tpch.queries import QUERIES, TABLES, CellFault
from harness.files import checksum, write_json

if TYPE_CHECKING:
    from harness.design import Cluster

MANIFEST = "manifest.json"


def generate(folder: Path, scale: float, parts: int) -> None:
    """Clean tables, as `<table>/<table>.<part>.parquet`."""
    for table in TABLES:
        shutil.rmtree(folder / table, ignore_errors=True)
    program = Path(sysconfig.get_path("scripts"), "tpchgen-cli")
    options = [f"--scale-factor={scale}", f"--parts={parts}", f"--output-dir={folder}", "--quiet"]
    subprocess.run([program, "parquet", *options], check=True)


def plant(spark: SparkSession, folder: Path, names: list[str], scale: float, seed: int) -> None:
    for table in TABLES:
        place = f"_metadata.file_name AS {table}_file", f"_metadata.row_index + 1 AS {table}_row"
        rows = spark.read.parquet(str(folder / table))
        rows.selectExpr("*", *place).createOrReplaceTempView(table)
    faults = {name: _draw(spark, name, QUERIES[name].fault, seed) for name in names}
    for table in TABLES:
        spark.catalog.dropTempView(table)

    for name, place_of in faults.items():
        fault = QUERIES[name].fault
        file = folder / fault.table / place_of["file"]
        change_row(file, place_of["row"], fault.column, fault.value_at(scale))
    files = {table: sorted((folder / table).glob("*.parquet")) for table in TABLES}
    manifest = {
        "seed": seed,
        "faults": faults,
        "rows": {table: sum(map(row_count, own)) for table, own in files.items()},
        "sha256": {file.name: checksum(file) for own in files.values() for file in own},
    }
    write_json(folder / MANIFEST, manifest)


def _draw(spark: SparkSession, name: str, fault: CellFault, seed: int) -> dict[str, Any]:
    place = f"{fault.table}_file, {fault.table}_row"
    order = f"xxhash64({seed}, '{name}', {place})"
    drawn = spark.sql(f"SELECT {place} FROM {fault.among} ORDER BY {order} LIMIT 1").collect()
    if not drawn:
        raise ValueError(f"no row can hold the fault of {name}: the scale factor is too small")
    return {"table": fault.table, "file": drawn[0][0], "row": drawn[0][1]}


def main(
    folder: str, queries: list[str], scale: float, parts: int, seed: int, cluster: "Cluster"
) -> None:
    generate(Path(folder), scale, parts)
    with connect(**cluster) as spark:
        plant(spark, Path(folder).resolve(), queries, scale, seed)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
