"""Record a plan by calling the job with stand-ins for its RDDs.

The stand-in's methods and parameters are named as PySpark's are.
"""

from __future__ import annotations

import copy
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn, TypeVar

from pyspark import cloudpickle
from pyspark import join as joins

from rowsift.core.addresses import MAX_ORIGINS
from rowsift.rdd.plan.calls import CallLog
from rowsift.rdd.plan.model import Branch, Combiner, Function, Plan, Shuffle, Sort, Step, StepKind
from rowsift.rdd.plan.replicas import Copies

T = TypeVar("T")


class NotUnderstood(Exception):
    """The job does something that a plan cannot express."""


def record(
    job: Function, inputs: Sequence[str], context: Any = None, log: CallLog | None = None
) -> Plan:
    """Record the plan of `job`, whose inputs become origins 0, 1, ...

    `context` is its SparkContext. With a `log`, the operators are numbered, and it is told the call
    behind each.
    """
    recording = _Recording(len(inputs), context, log=log)
    stand_ins = {name: _StandIn(recording, (Branch(origin),)) for origin, name in enumerate(inputs)}
    try:
        result = job(**stand_ins)
    except Exception as error:
        # If the error is the job's own, the plain run that follows shows it.
        raise NotUnderstood(recording.refusal or f"needs real RDDs ({error!r})") from error
    if recording.refusal or not isinstance(result, _StandIn):
        raise NotUnderstood(
            recording.refusal or "returns something other than an RDD of its inputs"
        )
    used = {branch.origin for branch in result.branches}
    for origin in reversed(recording.stages):
        if origin in used:
            used.update(branch.origin for branch in recording.stages[origin].branches)
    return Plan({n: stage for n, stage in recording.stages.items() if n in used}, result.branches)


@dataclass
class _Recording:
    """The stages that the job has made so far."""

    inputs: int
    context: Any
    stages: dict[int, Shuffle | Sort] = field(default_factory=dict)
    refusal: str | None = None
    """Kept here as well as raised, since the job may catch the exception."""
    log: CallLog | None = None

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        raise NotUnderstood(reason)

    def add(self, stage: Shuffle | Sort) -> _StandIn:
        origin = self.inputs + len(self.stages)
        if origin >= MAX_ORIGINS:
            self.refuse(f"has more than {MAX_ORIGINS} inputs and shuffles")
        self.stages[origin] = stage
        if self.log:
            self.log.note(origin)
        return _StandIn(self, (Branch(origin),))


def _frozen(functions: T) -> T:
    """Copy functions with the present values of all that they refer to.

    PySpark pickles a stage's functions when the stage ends or is cached, so a variable that
    changes later, such as a loop's, must not reach them.
    """
    return Copies(functions)()


def _copier(value: Any) -> Callable[[], Any]:
    """Give a function that copies the value.

    `deepcopy` takes microseconds, and each key needs a zero in every block.
    """
    if type(value) in (dict, list, set) and not value:
        return type(value)
    if copy.deepcopy(value) is value:
        return lambda: value
    return partial(pickle.loads, cloudpickle.dumps(value))


class _StandIn:
    """Takes an RDD's place in the job, and records the operators that are called on it."""

    def __init__(self, recording: _Recording, branches: tuple[Branch, ...]) -> None:
        self._recording = recording
        self.branches = branches
        self.context = self.ctx = recording.context

    def __getattr__(self, name: str) -> NoReturn:
        self._recording.refuse(f"uses {name}")

    def _then(self, kind: StepKind, function: Function) -> _StandIn:
        number = self._recording.log.note() if self._recording.log else 0
        longer = (
            replace(branch, steps=(*branch.steps, Step(kind, function, (number, lane))))
            for lane, branch in enumerate(self.branches)
        )
        return _StandIn(self._recording, tuple(longer))

    def _ended(self) -> tuple[Branch, ...]:
        return _frozen(self.branches)

    def _other(self, other: Any) -> _StandIn:
        if not isinstance(other, _StandIn):
            self._recording.refuse("uses an RDD that is not one of its inputs")
        return other

    def map(self, f: Function, preservesPartitioning: bool = False) -> _StandIn:
        return self._then("map", f)

    def flatMap(self, f: Function, preservesPartitioning: bool = False) -> _StandIn:
        return self._then("flatMap", f)

    def filter(self, f: Function) -> _StandIn:
        return self._then("filter", f)

    def mapValues(self, f: Function) -> _StandIn:
        return self._then("mapValues", f)

    def flatMapValues(self, f: Function) -> _StandIn:
        return self._then("flatMapValues", f)

    def keyBy(self, f: Function) -> _StandIn:
        return self.map(lambda record: (f(record), record))

    def keys(self) -> _StandIn:
        return self.map(lambda pair: pair[0])

    def values(self) -> _StandIn:
        return self.map(lambda pair: pair[1])

    def cache(self) -> _StandIn:
        self.branches = self._ended()
        return self

    def persist(self, storageLevel: Any = None) -> _StandIn:
        return self.cache()

    def unpersist(self, blocking: bool = False) -> _StandIn:
        return self

    def setName(self, name: str) -> _StandIn:
        return self

    def union(self, other: Any) -> _StandIn:
        return _StandIn(self._recording, self._ended() + self._other(other)._ended())

    __add__ = union

    def groupByKey(self, numPartitions: int | None = None) -> _StandIn:
        return self._recording.add(Shuffle(self._ended(), numPartitions, None))

    def groupBy(self, f: Function, numPartitions: int | None = None) -> _StandIn:
        return self.keyBy(f).groupByKey(numPartitions)

    def combineByKey(
        self,
        createCombiner: Function,
        mergeValue: Function,
        mergeCombiners: Function,
        numPartitions: int | None = None,
    ) -> _StandIn:
        combiner = Combiner(*_frozen((createCombiner, mergeValue, mergeCombiners)))
        return self._recording.add(Shuffle(self._ended(), numPartitions, combiner))

    def reduceByKey(self, func: Function, numPartitions: int | None = None) -> _StandIn:
        return self.combineByKey(lambda value: value, func, func, numPartitions)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Function,
        combFunc: Function,
        numPartitions: int | None = None,
    ) -> _StandIn:
        zero = _copier(zeroValue)
        return self.combineByKey(
            lambda value: seqFunc(zero(), value), seqFunc, combFunc, numPartitions
        )

    def foldByKey(
        self, zeroValue: Any, func: Function, numPartitions: int | None = None
    ) -> _StandIn:
        return self.aggregateByKey(zeroValue, func, func, numPartitions)

    def distinct(self, numPartitions: int | None = None) -> _StandIn:
        marked = self.map(lambda record: (record, None))
        return marked.reduceByKey(lambda mark, _: mark, numPartitions).keys()

    def sortBy(
        self, keyfunc: Function, ascending: bool = True, numPartitions: int | None = None
    ) -> _StandIn:
        return self._recording.add(Sort(self._ended(), numPartitions, _frozen(keyfunc), ascending))

    def sortByKey(
        self,
        ascending: bool = True,
        numPartitions: int | None = None,
        keyfunc: Function = lambda key: key,
    ) -> _StandIn:
        return self.sortBy(lambda pair: keyfunc(pair[0]), ascending, numPartitions)

    # PySpark composes its joins of operators that the stand-in has, so they record themselves.
    def _joined(self, join: Function, other: Any, partitions: int | None) -> _StandIn:
        joined: _StandIn = join(self, self._other(other), partitions)
        return joined

    def join(self, other: Any, numPartitions: int | None = None) -> _StandIn:
        return self._joined(joins.python_join, other, numPartitions)

    def leftOuterJoin(self, other: Any, numPartitions: int | None = None) -> _StandIn:
        return self._joined(joins.python_left_outer_join, other, numPartitions)

    def rightOuterJoin(self, other: Any, numPartitions: int | None = None) -> _StandIn:
        return self._joined(joins.python_right_outer_join, other, numPartitions)

    def fullOuterJoin(self, other: Any, numPartitions: int | None = None) -> _StandIn:
        return self._joined(joins.python_full_outer_join, other, numPartitions)

    def cogroup(self, other: Any, numPartitions: int | None = None) -> _StandIn:
        return self.groupWith(other, partitions=numPartitions)

    def groupWith(self, *others: Any, partitions: int | None = None) -> _StandIn:
        cogroup: Function = joins.python_cogroup
        grouped: _StandIn = cogroup((self, *map(self._other, others)), partitions)
        return grouped
