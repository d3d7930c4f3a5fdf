"""What Spark's own metrics say about a timed run."""

from typing import Any, Self

from pyspark.sql import SparkSession

METRIC_COLUMNS = ("input_bytes", "shuffle_bytes", "tasks")


class SparkMetrics:
    """Surrounds the clock, so that reading the metrics is not timed. `row` is set on exit."""

    def __init__(self, spark: SparkSession) -> None:
        self._context: Any = spark.sparkContext._jsc.sc()
        self.row: dict[str, int] = {}

    def __enter__(self) -> Self:
        self._before = self._totals()
        return self

    def __exit__(self, *_: object) -> None:
        self.row = {name: total - self._before[name] for name, total in self._totals().items()}

    def _totals(self) -> dict[str, int]:
        self._context.listenerBus().waitUntilEmpty()
        listed = self._context.statusStore().executorList(False)
        executors = [listed.apply(number) for number in range(listed.size())]
        getters = ("totalInputBytes", "totalShuffleWrite", "totalTasks")
        return {
            name: sum(getattr(executor, getter)() for executor in executors)
            for name, getter in zip(METRIC_COLUMNS, getters, strict=True)
        }
