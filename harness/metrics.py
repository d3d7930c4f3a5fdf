"""Read Spark's own metrics for a timed run. A metric that Spark has lost is None."""

import json
import re
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.sql import SparkSession

# Executors keep running totals, however many stages there are.
_OF_EXECUTORS = {
    "input_bytes": "totalInputBytes",
    "shuffle_bytes": "totalShuffleWrite",
    "tasks": "totalTasks",
}
# Spark forgets old stages, from the thousandth on.
_OF_STAGES = {"records_read": "inputRecords", "result_bytes": "resultSize"}
_TASK_COUNTS = ("numActiveTasks", "numCompleteTasks", "numFailedTasks", "numKilledTasks")
METRIC_COLUMNS = (*_OF_EXECUTORS, *_OF_STAGES, "large_task_bytes")

# No metric holds a task's size. The scheduler warns of one over 1000 KiB, once in each stage.
_WARNERS = ("TaskSetManager", "DAGScheduler")
_WARNING = re.compile(r"(?:task of very large size \(|large task binary with size )([\d.]+) (.)iB")
_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}

_JVM_IS_GONE = (Py4JError, OSError)


class SparkMetrics:
    """Sets `row` to the metrics of its block. Enter it before the clock starts: reading is slow."""

    def __init__(self, spark: SparkSession) -> None:
        self._context = spark.sparkContext
        self._before: _Reading | None = None
        self.row: dict[str, int | None] = dict.fromkeys(METRIC_COLUMNS)

    def __enter__(self) -> Self:
        with suppress(*_JVM_IS_GONE):
            self._before = self._read()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(*_JVM_IS_GONE):
            if self._before and (after := self._read()):
                self._compare(self._before, after)

    def _read(self) -> "_Reading | None":
        return None if self._context._jsc is None else _status(self._context).read()

    def _compare(self, before: "_Reading", after: "_Reading") -> None:
        warned = _WARNING.findall(_status(self._context).log.since(before.log_length))
        sizes = (round(float(size) * _UNITS[unit]) for size, unit in warned)
        self.row["large_task_bytes"] = max(sizes, default=0)
        if after.lost_events > before.lost_events:
            return
        self.row |= {name: after.totals[name] - before.totals[name] for name in _OF_EXECUTORS}
        stages = _status(self._context).stages_from(before.next_stage)
        if sum(stage[count] for stage in stages for count in _TASK_COUNTS) == self.row["tasks"]:
            self.row |= {name: sum(s[key] for s in stages) for name, key in _OF_STAGES.items()}


class _Reading(NamedTuple):
    """Spark's counters at one moment. A run's metrics are the difference of two readings."""

    totals: Counter[str]
    next_stage: int
    lost_events: int
    log_length: int


class _Status:
    """The store behind Spark's UI, which is kept even with the UI off. Lists come as JSON."""

    def __init__(self, context: Any) -> None:
        jvm, self._context = context._jvm, context._jsc.sc()
        self._bus, self._store = self._context.listenerBus(), self._context.statusStore()
        self._scheduler = self._context.dagScheduler()
        self._lost = (
            self._bus.metrics().metricRegistry().counter("queue.appStatus.numDroppedEvents")
        )
        self._stage_class = getattr(jvm, "org.apache.spark.status.StageDataWrapper")
        self._mapper = getattr(jvm, "com.fasterxml.jackson.databind.ObjectMapper")()
        scala = getattr(jvm, "com.fasterxml.jackson.module.scala.DefaultScalaModule")
        self._mapper.registerModule(scala())
        self.log = _scheduler_log(jvm)

    def read(self) -> _Reading | None:
        if self._context.isStopped():
            return None
        self._bus.waitUntilEmpty()
        totals: Counter[str] = Counter()
        for executor in self._fetch(self._store.executorList(False)):
            totals.update({name: executor[key] for name, key in _OF_EXECUTORS.items()})
        next_stage = self._scheduler.nextStageId()
        return _Reading(totals, next_stage, self._lost.getCount(), self.log.length())

    def stages_from(self, first: int) -> list[dict[str, Any]]:
        view = self._store.store().view(self._stage_class._java_lang_class)
        return [stage["info"] for stage in self._fetch(view.index("stageId").first(first))]

    def _fetch(self, items: Any) -> Any:
        return json.loads(self._mapper.writeValueAsString(items))


class _SchedulerLog:
    """The scheduler's warnings, in the JVM's memory. A run with none writes nothing."""

    def __init__(self, jvm: Any) -> None:
        def log4j(name: str) -> Any:
            return getattr(jvm, f"org.apache.logging.log4j.{name}")

        writer = jvm.java.io.StringWriter()
        self._text = writer.getBuffer()
        appender = log4j("core.appender.WriterAppender").createAppender(
            None, None, writer, "task-sizes", False, True
        )
        appender.start()
        logging = log4j("LogManager").getContext(False)
        settings, level = logging.getConfiguration(), log4j("Level").WARN
        root = settings.getRootLogger()
        for warner in _WARNERS:
            name = f"org.apache.spark.scheduler.{warner}"
            logger = log4j("core.config.LoggerConfig")(name, level, False)
            logger.addAppender(appender, level, None)
            for console in root.getAppenders().values():
                logger.addAppender(console, root.getLevel(), None)
            settings.addLogger(name, logger)
        logging.updateLoggers()

    def length(self) -> int:
        return int(self._text.length())

    def since(self, length: int) -> str:
        return str(self._text.substring(length))


@lru_cache(maxsize=1)
def _status(context: SparkContext) -> _Status:
    return _Status(context)


@cache
def _scheduler_log(jvm: Any) -> _SchedulerLog:
    return _SchedulerLog(jvm)
