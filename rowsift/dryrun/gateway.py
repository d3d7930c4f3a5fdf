"""Each call that the job makes into the JVM is led into the overlay, let through, or refused."""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from rowsift.core.errors import UsageError
from rowsift.core.patterns import OUTSIDE_BRACES
from rowsift.dryrun import filesystem, jvmrules, kernel
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.readers import ReaderStandIn, read_table
from rowsift.dryrun.refusal import refusal_in
from rowsift.dryrun.session import SessionKeeper
from rowsift.dryrun.shipping import Shipping
from rowsift.dryrun.state import Guard, callers, is_standard, thread, under
from rowsift.dryrun.statements import Statements
from rowsift.dryrun.storage import Storage
from rowsift.dryrun.writers import TableWriter, Writer
from rowsift.spark import bridge, functions, metastore
from rowsift.spark.classic import JavaClass, JavaMember, JavaObject, Py4JJavaError
from rowsift.spark.errors import is_private_failure, what_is_lacking

_OWN = ("rowsift.", __name__.partition(".")[0] + ".")
_HOLDERS = re.compile(r"Dataset|Column$|RDD|UserDefinedPython")
_TAKING_SQL = {"expr", "filter", "selectExpr", "sql", "toSeq", "where"}
_RDD_READERS = {
    *("addArchive", "addFile", "binaryFiles", "binaryRecords", "checkpointFile", "objectFile"),
    *("hadoopFile", "newAPIHadoopFile", "sequenceFile", "textFile", "wholeTextFiles"),
}
_NAMING = {
    *(f"create{how}{scope}TempView" for how in ("", "OrReplace") for scope in ("", "Global")),
    *("registerPython", "registerJava", "registerJavaUDAF"),
    *("setCurrentCatalog", "setCurrentDatabase"),
}
_CATALOG_AS_SQL: dict[str, Callable[..., str]] = {
    "analyzeTable": lambda name, quick: (
        f"ANALYZE TABLE {name} COMPUTE STATISTICS{' NOSCAN' * quick}"
    ),
    "createDatabase": lambda name, lenient, _: (
        f"CREATE DATABASE{' IF NOT EXISTS' * lenient} {name}"
    ),
    "dropDatabase": lambda name, lenient, cascade: (
        f"DROP DATABASE{' IF EXISTS' * lenient} {name}{' CASCADE' * cascade}"
    ),
    "dropTable": lambda name, lenient, _: f"DROP TABLE{' IF EXISTS' * lenient} {name}",
    "dropView": lambda name, lenient: f"DROP VIEW{' IF EXISTS' * lenient} {name}",
    "recoverPartitions": lambda name: f"MSCK REPAIR TABLE {name}",
    "truncateTable": lambda name: f"TRUNCATE TABLE {name}",
}
_CHANGING_TABLES = {("Dataset", "write"), ("Dataset", "writeTo"), ("SparkSession", "sql")}
_CACHING = {"cacheTable", "clearCache", "uncacheTable"}
_MODELS = {"handleOverwrite", "load", "save", "saveLibSVMFile"}
_HANDLED = {
    *("read", "sql", "table", "write", "writeTo", "createTable", "checkpoint", "setCheckpointDir"),
    *(
        "csvFromDataFrame",
        "jsonFromDataFrame",
        "xmlFromDataFrame",
        "dropTempView",
        "dropGlobalTempView",
    ),
    *_RDD_READERS,
    *_NAMING,
    *_CATALOG_AS_SQL,
    *_CACHING,
    *_MODELS,
}
_NOT_HANDLED: Any = object()


def install(patches: Patches) -> None:
    patches.method(JavaMember, "__call__", partial(_through, SparkCalls.method))
    patches.method(JavaClass, "__call__", partial(_through, SparkCalls.new))


def _through(handler: Any, guard: Guard, original: Any, *call: Any) -> Any:
    if guard.spark_calls is not None:
        return handler(guard.spark_calls, original, *call)
    # Under spark-submit, a script has a JVM before it has a session.
    if not thread.is_trusted and not _caller().startswith(("pyspark.", *_OWN)):
        guard.require("jvm", "calls into the JVM before it has started Spark")
    return original(*call)


class SparkCalls:
    def __init__(self, spark: SparkSession, guard: Guard, shipping: Shipping) -> None:
        self._spark, self._guard, self._shipping = spark, guard, shipping
        self.session = SessionKeeper(spark, shipping)
        self.storage: Storage
        self.is_in_job = False
        self.own_jobs = 0
        """The Spark jobs that reading and writing have started."""
        self._first_serial = bridge.next_serial()
        self._adopted: set[int] = set()

    def is_jobs_call(self) -> bool:
        """rowsift reads the real inputs, and calls PySpark for the job only within the job."""
        if thread.is_trusted:
            return False
        libraries = ("py4j.", "pyspark.")
        outer = (m for m in callers() if not is_standard(m) and not m.startswith(libraries))
        return self.is_in_job or not next(outer, "").startswith(_OWN)

    @contextmanager
    def handling(self) -> Iterator[None]:
        if thread.is_trusted:
            yield
            return
        with under(self._guard, is_trusted=True):
            jobs = bridge.scala_context(self._spark.sparkContext).dagScheduler()
            before = jobs.numTotalJobs()
            try:
                yield
            except Exception as error:  # Our own error must not pass for a crash of the job.
                self._check_can_guard(error)
                if isinstance(error, Py4JJavaError | PySparkException | UsageError):
                    raise
                problem = "".join(traceback.format_exception_only(error))[:300]
                self._guard.refuse(f"makes a call that rowsift fails at ({problem})", "take it out")
            finally:
                self.own_jobs += jobs.numTotalJobs() - before

    def _check_can_guard(self, error: Exception) -> None:
        """As a refusal, so that the job cannot catch the error and go on unguarded."""
        if is_private_failure(error):
            self._guard.refuse(
                f"makes a call that cannot be guarded: {what_is_lacking(error)}",
                "use a version of PySpark that docs/platforms.md lists",
            )

    def new(self, original: Any, kind: JavaClass, *args: Any) -> Any:
        name = bridge.class_of(kind)
        if name == functions.CLASS:
            with under(self._guard, is_trusted=True):
                return original(kind, *self._shipping.arguments(*args))
        if not thread.is_trusted and not _caller().startswith(("pyspark.", *_OWN)):
            self._check_jobs_own(name, "new")
        return original(kind, *args)

    def method(self, original: Any, member: JavaMember, *args: Any) -> Any:
        if thread.stop:
            thread.stop.check()
        for value in (member.container, *args):
            if isinstance(value, JavaObject) and bridge.serial_of(value) < self._first_serial:
                self._adopt(value)
        try:
            if not thread.is_trusted and not (caller := _caller()).startswith(_OWN):
                result = self._route(caller, partial(original, member), member, args)
                if result is not _NOT_HANDLED:
                    return result
            return original(member, *args)
        except Exception as error:
            self._check_for_refusal(error)
            raise

    def _check_for_refusal(self, error: Exception) -> None:
        """A refusal on an executor comes back as the error of a task."""
        with under(self._guard, is_trusted=True):
            text = str(error)
        if refused := refusal_in(text, kernel.denied_kinds(self._guard.allowed)):
            self._guard.raise_refusal(refused)

    def _adopt(self, older: JavaObject) -> None:
        """An object from before the dry run may hold Python functions."""
        if (serial := bridge.serial_of(older)) not in self._adopted:
            self._adopted.add(serial)
            with under(self._guard, is_trusted=True):
                name = bridge.class_of(older)
                try:
                    if name.startswith("org.apache.spark.sql."):
                        self.session.begin()
                    if name.startswith("org.apache.spark.") and _HOLDERS.search(name):
                        self._shipping.adopt(older)
                except Exception as error:
                    self._check_can_guard(error)
                    raise

    def _route(self, caller: str, real: Any, member: JavaMember, args: tuple[Any, ...]) -> Any:
        name, is_pysparks = member.name, caller.startswith("pyspark.")
        if name in _TAKING_SQL and any(map(jvmrules.calls_java_from_sql, _texts(args))):
            self._guard.require("jvm", "calls a Java method from SQL")
        is_plain = is_pysparks and jvmrules.is_harmless_for_pyspark(caller, name)
        if (is_plain and name not in _HANDLED) or not self.is_jobs_call():
            return _NOT_HANDLED
        with under(self._guard, is_trusted=True):
            owner = bridge.class_of(member)
        if name in _HANDLED or owner.endswith(("FileSystem", "Configuration")):
            with self.handling():
                result = self._handle(owner, member, real, args, caller)
            if result is not _NOT_HANDLED:
                return result
        if not is_pysparks:
            self._check_jobs_own(owner, name)
        elif name.startswith(("registerJava", "addArtifact")) or name in (
            "reflect",
            "try_reflect",
            "java_method",
        ):
            self._guard.require("jvm", f"has Spark call Java code ({name})")
        elif not is_plain:
            what = "starts a stream" if "tream" in name + caller else f"has Spark call {name}"
            self._guard.refuse(
                f"{what}, which no overlay can keep", "return the rows that it would write instead"
            )
        return _NOT_HANDLED

    def _check_jobs_own(self, owner: str, name: str) -> None:
        if not jvmrules.is_harmless_for_job(owner, name):
            self._guard.require("jvm", f"calls into the JVM ({owner}.{name})")

    def _handle(self, owner: str, member: JavaMember, real: Any, args: Any, caller: str) -> Any:
        storage, name, target = self.storage, member.name, member.container
        kind = bridge.simple_name(owner)
        if (kind, name) in _CHANGING_TABLES or (kind == "Catalog" and name not in _NAMING):
            self._check_has_twin(target)
        match kind, name:
            case "Dataset", "write":  # What MLlib writes is a model, and no output of the job.
                return Writer(storage, target, not _is_within_mllib())
            case "Dataset", "writeTo":
                return TableWriter(storage, target, *args)
            case "SparkSession", "read":
                return ReaderStandIn(storage, target, real())
            case "SparkSession", "table":
                return read_table(storage, target, args[0], lambda: real(*args))
            case "SparkSession", "sql":
                return Statements(storage, target, self.session.note_change).run(*args)
            case "PythonSQLUtils", _ if name.endswith("FromDataFrame"):
                return real(args[0].real(), *args[1:])
            case "Catalog", _:
                return self._catalog(name, real, args)
            case "Configuration", _ if name.startswith(("set", "unset")):
                self.session.keep_hadoop_setting(target, args[0])
            case _, "checkpoint" | "setCheckpointDir" if owner.startswith("org.apache.spark."):
                is_moved = self.session.move_checkpoints(storage, is_set=name != "checkpoint")
                return None if is_moved and name != "checkpoint" else real(*args)
            case _ if name in _NAMING:
                self.session.note_change()
            case _ if name in _RDD_READERS and owner.startswith("org.apache.spark."):
                return real(*_with_path(args, self._to_read))
            case _ if name in _MODELS and owner.startswith("org.apache.spark.ml"):
                return self._model(name, real, args)
            case _ if kind.endswith("FileSystem") and name in filesystem.METHODS:
                return filesystem.call(storage, target, name, lambda: real(*args), *args)
            case _, "write" if owner.startswith("org.apache.spark.ml."):  # It only gives a writer.
                return real(*args)
        return _NOT_HANDLED

    def _check_has_twin(self, owner: Any) -> None:
        if not bridge.shares_catalog(owner, self._spark):
            what = "uses a session that has another catalog than rowsift's"
            self._guard.refuse(what, "give rowsift that session")

    def _to_read(self, paths: str) -> str:
        return ",".join(self.storage.places.to_read(OUTSIDE_BRACES.split(paths))[0])

    def _model(self, name: str, real: Any, args: Any) -> Any:
        storage = self.storage
        if name == "load":
            return real(*_with_path(args, self._to_read))
        if not storage.is_shared():
            storage.note_untried("a model's folder")
            return None
        return real(*_with_path(args, storage.places.taken))

    def _catalog(self, name: str, real: Any, args: Any) -> Any:
        session = bridge.java_session(self._spark)
        statements = Statements(self.storage, session, self.session.note_change)
        if name in _CACHING:
            return None
        if name in ("dropTempView", "dropGlobalTempView", *_NAMING):
            self.session.note_change()
            return real(*args)
        metastore.table_name(session, args[0])  # Spark checks that it is a name, and only that.
        if name == "createTable":
            return statements.create_table(
                args[0], args[1], args[2] if args[4:] else None, args[-1]
            )
        statements.run(_CATALOG_AS_SQL[name](*args))
        return None


def _is_within_mllib() -> bool:
    return any(module.startswith("pyspark.ml") for module in callers())


def _caller() -> str:
    return next((module for module in callers() if not module.startswith("py4j.")), "")


def _texts(args: tuple[Any, ...]) -> Iterator[str]:
    for arg in args:
        yield from (
            each
            for each in (arg if isinstance(arg, list | tuple) else [arg])
            if isinstance(each, str)
        )


def _with_path(args: tuple[Any, ...], place: Callable[[str], str]) -> list[Any]:
    """The first text among the arguments is the path."""
    position = next(n for n, arg in enumerate(args) if isinstance(arg, str))
    return [place(arg) if n == position else arg for n, arg in enumerate(args)]
