"""Change a session's settings for a while."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from pyspark.sql import SparkSession


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    with ExitStack() as restore:
        for name, value in settings.items():
            # Spark derives some defaults from other settings, so one that was unset must stay so.
            if (before := spark.conf.get(name, None)) is None:
                restore.callback(spark.conf.unset, name)
            else:
                restore.callback(spark.conf.set, name, before)
            spark.conf.set(name, value)
        yield
