"""Collect then parallelize against staying distributed, on ever more input and a small driver."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.sql import SparkSession

from harness.clusters import connect
from harness.environment import describe_session
from harness.experiments.tuning import jobs
from harness.experiments.tuning.data import MANIFEST, parts
from harness.experiments.tuning.timing import EXIT_WHEN_FULL, compared, driver_has_died, measure
from harness.experiments.tuning.trial import TuningResult, TuningTrial, main
from harness.files import Row, read_json
from harness.timing import Measurement, alternate

JOBS = {"distributed": jobs.distributed, "round_trip": jobs.round_trip}
_JAVA_OPTIONS = "spark.driver.extraJavaOptions"


def experiment(trial: TuningTrial, folder: Path) -> TuningResult:
    cluster = trial["cluster"].copy()
    settings = cluster["settings"] | trial["settings"]["spark"]
    settings[_JAVA_OPTIONS] = f"{settings.get(_JAVA_OPTIONS, '')} {EXIT_WHEN_FULL}".strip()
    cluster["settings"] = settings
    with ExitStack() as session:
        spark = session.enter_context(connect(**cluster))
        environment = describe_session(cluster, spark)  # While the driver lives.
        rows = list(_sweep(spark, trial, folder))
        with suppress(Py4JError, OSError):  # A dead driver cannot be asked to stop.
            session.close()
    return rows, environment


def _sweep(spark: SparkSession, trial: TuningTrial, folder: Path) -> Iterator[Row]:
    sizes, lines = sorted(trial["settings"]["parts"]), read_json(folder / MANIFEST)["part_lines"]
    context = spark.sparkContext
    for job in JOBS.values():  # On every core, so that all executors are warm.
        job(jobs.read(context, parts(folder, 1), context.defaultParallelism))
    for size in sizes:
        files = parts(folder, size)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        runs = _runs(spark, trial, files, is_last=size == sizes[-1])
        common = {"input_records": size * lines, "input_mb": round(megabytes, 1)}
        yield from compared(runs, common, may_fail="round_trip")
        if driver_has_died():
            return


def _runs(
    spark: SparkSession, trial: TuningTrial, files: list[Path], is_last: bool
) -> Iterator[tuple[int, str, Measurement]]:
    def run(variant: str) -> Measurement:
        context = spark.sparkContext
        return measure(spark, lambda: JOBS[variant](jobs.read(context, files)), trial["timeout_s"])

    # The last size is meant to end the driver, so there the distributed job has its repeats first.
    for variants in [[name] for name in JOBS] if is_last else [list(JOBS)]:
        for measured in alternate(variants, trial["repeats"], run):
            yield measured
            if driver_has_died():
                return


if __name__ == "__main__":
    main(experiment)
