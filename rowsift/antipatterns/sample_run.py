"""Run a job on a sample, without its writes, and note what passes through the driver."""

import hashlib
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyspark import cloudpickle
from pyspark.sql import DataFrameReader, SparkSession

from rowsift.antipatterns import places
from rowsift.antipatterns.closures import Closure, Handover, closures
from rowsift.antipatterns.findings import CodeLine
from rowsift.antipatterns.plans import Plans, leaf_columns
from rowsift.antipatterns.sampling import Sampler, whole
from rowsift.dryrun.patching import replaced
from rowsift.dryrun.run import current
from rowsift.spark import callsites, hooks
from rowsift.spark.catalyst import Node
from rowsift.spark.classic import RDD, SparkContext
from rowsift.spark.classic import ClassicFrame as DataFrame

FEW_ROWS = 1000
"""Bringing at most this many to the driver is harmless, if no input can make them more."""

_COLLECTING = {"collect", "toLocalIterator"}
_ALL_ROWS = {
    RDD: _COLLECTING | {"collectAsMap", "countByKey", "countByValue", "reduceByKeyLocally"},
    DataFrame: _COLLECTING | {"toArrow", "toPandas"},
}
_SOME_ROWS = {
    RDD: {"take", "takeOrdered", "takeSample", "top"},
    DataFrame: {"head", "tail", "take"},
}
_SUMMARIES = {
    RDD: {"aggregate", "fold", "histogram", "lookup", "max", "min", "reduce", "stats", "sum"}
    | {"count", "countApproxDistinct", "first", "isEmpty", "mean", "stdev", "variance"}
    | {"treeAggregate", "treeReduce"},
    DataFrame: {"approxQuantile", "corr", "count", "cov", "first", "isEmpty", "show"},
}
_READERS = {
    DataFrameReader: ["csv", "json", "load", "orc", "parquet", "table", "text", "xml"],
    SparkSession: ["table"],
    SparkContext: ["pickleFile", "sequenceFile", "textFile", "wholeTextFiles"],
}
_STORING = {"cache", "checkpoint", "localCheckpoint", "persist"}


class ActionCall(NamedTuple):
    place: CodeLine | None
    method: str


@dataclass
class Collection:
    """Rows that come to the driver, and whose number may grow with the input."""

    rows: int = 0
    is_cut: bool = False
    results: list[Any] = field(default_factory=list)


@dataclass
class Shipment:
    """Rows that the driver hands to Spark."""

    sizes: dict[bytes, int] = field(default_factory=dict)
    """By content, so that a loop which ships one list again adds nothing."""
    after: set[ActionCall] = field(default_factory=set)
    same_as: set[ActionCall] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)

    @property
    def rows(self) -> int:
        return sum(self.sizes.values())


class SampleRun:
    """One run of a job on a sample, with its actions, shipments and closures noted.

    With `answers` from an earlier run, actions are not run again, and `edits` changes some results.
    """

    def __init__(
        self,
        spark: SparkSession,
        sampler: Sampler,
        answers: dict[tuple[ActionCall, int], bytes] | None = None,
        edits: Mapping[ActionCall, Callable[[Any], Any]] | None = None,
    ) -> None:
        self._sampler, self._edits = sampler, edits or {}
        self.answers = dict(answers or {})
        self.plans = Plans(spark)
        self.collections: defaultdict[ActionCall, Collection] = defaultdict(Collection)
        self.shipments: defaultdict[ActionCall, Shipment] = defaultdict(Shipment)
        self.closures: dict[CodeLine | None, Closure] = {}
        self.saw_cut_result = self.saw_udf = self.used_spark = False
        self._sites: dict[Any, Handover] = {}
        self._calls: Counter[ActionCall] = Counter()
        self._is_busy = False

    def run(self, job: Callable[..., Any], inputs: Mapping[str, Any]) -> None:
        dry, returned = current(), None
        with self.watching():
            try:
                run = dry.run(job, inputs, defers_writes=True)
                returned = run.returned
                if run.crash:
                    raise run.crash
            finally:
                for output in _data_in([[written.data for written in dry.outputs], returned]):
                    self._examine(output)

    @contextmanager
    def watching(self) -> Iterator[None]:
        handlers: list[tuple[Mapping[Any, Any], Callable[..., Any]]] = [
            *((actions, self._action) for actions in (_ALL_ROWS, _SOME_ROWS, _SUMMARIES)),
            (_READERS, self._read),
            ({SparkContext: ["parallelize"], SparkSession: ["createDataFrame"]}, self._ship),
            ({DataFrame: ["filter", "join", "where"], SparkSession: ["sql"]}, self._filter),
            ({DataFrame: _STORING, RDD: _STORING | {"unpersist"}}, self._store),
            (dict.fromkeys([DataFrame, RDD], ("foreach", "foreachPartition")), self._for_each),
            ({RDD: ["mapPartitionsWithIndex"]}, self._map),
            (hooks.TASK_PICKLING, self._pickle),
        ]
        with ExitStack() as patches:
            patches.enter_context(callsites.noting())
            for targets, handler in handlers:
                for owner, names in targets.items():
                    for name in (
                        name for name in names if hasattr(owner, name)
                    ):  # Versions differ.
                        watched = _watched(name, getattr(owner, name), handler)
                        patches.enter_context(replaced(owner, name, watched))
            to_rdd = hooks.rdd_conversion()
            as_rdd = property(lambda frame: to_rdd(self._converted(frame)))
            patches.enter_context(replaced(DataFrame, "rdd", as_rdd))
            # A UDF keeps its pickle, which would hide it from us, or ours from a later real run.
            patches.enter_context(replaced(*hooks.UDF_PICKLE, property(self._udf)))
            yield

    @contextmanager
    def _busy(self) -> Iterator[None]:
        was_busy, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = was_busy

    def _examine(self, data: Any) -> None:
        self.used_spark = True
        if isinstance(data, RDD):
            data.id()  # This pickles its functions, and runs none.
        else:
            self.plans.examine(data, places.here())

    def _action(self, name: str, original: Any, data: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_busy or (isinstance(data, RDD) and not places.is_called_by_user()):
            return original(data, *args, **kwargs)
        call = ActionCall(places.here(), name)
        self._calls[call] += 1
        key = call, self._calls[call]
        self._examine(data)
        if name == "show":
            return None
        with self._busy():
            is_cut = self._sampler.is_cut(data)
            if key in self.answers:
                result = pickle.loads(self.answers[key])
            else:
                sample = data if isinstance(data, RDD) else self._sampler.sample(data)
                result = original(sample, *args, **kwargs)
                result = list(result) if name == "toLocalIterator" else result
                self.answers[key] = cloudpickle.dumps(result)
        self.saw_cut_result |= is_cut
        if _may_be_many(data, name, [*args, *kwargs.values()]):
            result = self._edits[call](result) if call in self._edits else result
            collection = self.collections[call]
            collection.rows = max(collection.rows, len(result))
            collection.is_cut |= is_cut
            collection.results.append(result)
        return iter(result) if name == "toLocalIterator" else result

    def _read(self, _: str, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        data = original(*args, **kwargs)
        with self._busy():
            return self._sampler.sample(data)

    def _ship(self, name: str, original: Any, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        data, *others = args or (kwargs.pop("c" if name == "parallelize" else "data"),)
        if isinstance(data, RDD | range) or not (self.collections and places.is_called_by_user()):
            return original(owner, data, *others, **kwargs)
        data = data if isinstance(data, Sized) else list(data)
        shipment = self.shipments[ActionCall(places.here(), name)]
        shipment.sizes[hashlib.sha256(cloudpickle.dumps(data)).digest()] = len(data)
        shipment.after |= self.collections.keys()
        shipment.same_as |= {
            call for call, c in self.collections.items() if any(r is data for r in c.results)
        }
        shipped = original(owner, data, *others, **kwargs)
        if isinstance(shipped, DataFrame):
            shipment.columns |= leaf_columns(Node.of(shipped))
        return shipped

    def _filter(self, _: str, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        frame = original(*args, **kwargs)
        self.plans.note_filter(frame, places.here())
        return frame

    def _store(self, _: str, __: Any, data: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(data, DataFrame):
            self.plans.note_stored(data, places.here())
        return data

    def _for_each(self, _: str, __: Any, data: Any, /, f: Any) -> None:
        """Weigh the function of a `foreach` and never run it, since it is there for its effects."""
        self._examine((data if isinstance(data, RDD) else data.rdd).mapPartitions(f))

    def _map(self, _: str, original: Any, rdd: RDD[Any], /, f: Any, *args: Any, **kw: Any) -> Any:
        self._sites[f] = Handover.here()
        return original(rdd, f, *args, **kw)

    def _pickle(self, _: str, original: Any, context: SparkContext, command: Any) -> Any:
        prepared = original(context, command)
        for closure in closures(command, self._sites):
            known = self.closures.get(closure.place, closure)
            self.closures[closure.place] = max(known, closure, key=lambda each: each.size)
        return prepared

    def _udf(self, udf: Any) -> Any:
        self.saw_udf = True
        return hooks.pickle_udf(udf)

    def _converted(self, frame: DataFrame) -> Any:
        self._examine(frame)
        self._sampler.note_conversion(frame)
        return self._sampler.sample(frame)


def _watched(name: str, original: Any, handler: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: handler(name, original, *args, **kwargs)


def _may_be_many(data: Any, method: str, arguments: list[Any]) -> bool:
    kind = RDD if isinstance(data, RDD) else DataFrame
    if method in _SOME_ROWS[kind]:
        asked = next((number for number in arguments if type(number) is int), 1)
        if asked <= FEW_ROWS:
            return False
    elif method not in _ALL_ROWS[kind]:
        return False
    bound = None if kind is RDD else whole(data).most_rows()
    return bound is None or bound > FEW_ROWS


def _data_in(result: Any) -> Iterator[Any]:
    if isinstance(result, RDD | DataFrame):
        yield result
    elif isinstance(result, dict | list | tuple):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _data_in(part)
