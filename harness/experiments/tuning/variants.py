"""Three pieces of common advice: use Kryo, broadcast large values, and cache what is reused."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from pyspark import RDD
from pyspark.sql import SparkSession

from harness.clusters import connect
from harness.environment import describe_session
from harness.experiments.tuning import jobs
from harness.experiments.tuning.data import MANIFEST, USERS, parts
from harness.experiments.tuning.timing import compared, measure
from harness.experiments.tuning.trial import TuningResult, TuningTrial, main
from harness.files import read_json
from harness.timing import Measurement, alternate

TimedJob = Callable[[RDD[jobs.ParsedLine]], jobs.JobOutput]

SERIALIZERS = {
    "java": "org.apache.spark.serializer.JavaSerializer",
    "kryo": "org.apache.spark.serializer.KryoSerializer",
}


def experiment(trial: TuningTrial, folder: Path) -> TuningResult:
    files = parts(folder, trial["settings"]["parts"])
    records = len(files) * read_json(folder / MANIFEST)["part_lines"]
    table = jobs.regions(USERS)
    pairs: dict[str, dict[str, TimedJob]] = {
        "reuse": {"reread": jobs.reread, "cached": jobs.cached},
        "lookup": {
            job.__name__: partial(job, table=table) for job in (jobs.closure, jobs.broadcast)
        },
    }
    with connect(**trial["cluster"]) as spark:
        environment = describe_session(trial["cluster"], spark)
        runs = {name: list(_in_session(spark, trial, files, pair)) for name, pair in pairs.items()}

    def with_serializer(name: str) -> Measurement:
        # A serializer is fixed for a session's life, so each run has a session of its own.
        settings = trial["cluster"]["settings"] | {"spark.serializer": SERIALIZERS[name]}
        with connect(trial["cluster"]["master"], settings) as spark:
            _warm_up(spark, files, jobs.shuffle_all)
            return _timed(spark, trial, files, jobs.shuffle_all)

    runs["serializer"] = list(alternate(list(SERIALIZERS), trial["repeats"], with_serializer))
    common = {"input_records": records}
    rows = [row for name, own in runs.items() for row in compared(own, {"pair": name, **common})]
    return rows, environment


def _in_session(
    spark: SparkSession, trial: TuningTrial, files: list[Path], pair: Mapping[str, TimedJob]
) -> Iterator[tuple[int, str, Measurement]]:
    for job in pair.values():
        _warm_up(spark, files, job)
    return alternate(list(pair), trial["repeats"], lambda v: _timed(spark, trial, files, pair[v]))


def _warm_up(spark: SparkSession, files: list[Path], job: TimedJob) -> None:
    context = spark.sparkContext
    job(jobs.read(context, files[:1], context.defaultParallelism))


def _timed(
    spark: SparkSession, trial: TuningTrial, files: list[Path], job: TimedJob
) -> Measurement:
    context, partitions = spark.sparkContext, trial["settings"]["partitions"]
    return measure(spark, lambda: job(jobs.read(context, files, partitions)), trial["timeout_s"])


if __name__ == "__main__":
    main(experiment)
