"""Start Spark when a script asks for it, with the script's own settings over the command's."""

import inspect
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import SparkConf
from pyspark.sql import SparkSession

from rowsift.cli.script import ScriptFile
from rowsift.cli.spark import callers_session, quiet_start
from rowsift.dryrun.patching import replaced
from rowsift.dryrun.run import DryRun
from rowsift.spark import session, startup
from rowsift.spark.bridge import running_context
from rowsift.spark.classic import SparkContext
from rowsift.spark.java import select_java

Settings = Mapping[str, str]


class _Start:
    """One call of `SparkContext(...)`."""

    def __init__(self, original: Any, folder: Path, *args: Any, **kwargs: Any) -> None:
        self._original, self._folder = original, folder
        self._call = inspect.signature(original).bind(*args, **kwargs)
        self.context: SparkContext = args[0]
        given = self._call.arguments
        self.settings = startup.settings_of(given.get("conf"))
        if given.get("master"):
            self.settings["spark.master"] = given["master"]

    def with_defaults(self, defaults: Settings) -> None:
        if not startup.is_submitted():
            select_java()
        self._call.arguments["conf"] = SparkConf().setAll([*{**defaults, **self.settings}.items()])
        with chdir(self._folder):  # Spark's relative paths begin where the command was given.
            self._original(*self._call.args, **self._call.kwargs)


def _give_files(context: SparkContext, script: ScriptFile, cleanup: ExitStack) -> None:
    """Let the workers import what the script can."""
    for file in script.py_files:
        context.addPyFile(str(file))
    if str(context.master).startswith("local"):
        variables = context.environment
        cleanup.callback(setattr, context, "environment", dict(variables))
        folders = [str(script.path.parent), variables.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


@contextmanager
def one_context(on_first: Callable[[_Start], None] | None = None) -> Iterator[None]:
    """A dry run keeps Spark up, so a script that asks for a context gets the one that runs."""
    original, folder = SparkContext.__init__, Path.cwd()

    def initialise(context: SparkContext, /, *args: Any, **kwargs: Any) -> None:
        if running := running_context():
            context.__dict__ = running.__dict__
        elif on_first:
            on_first(_Start(original, folder, context, *args, **kwargs))

    with replaced(SparkContext, "__init__", initialise):
        yield


@contextmanager
def hosting_dry(
    script: ScriptFile,
    settings: Settings,
    dry: DryRun,
    attach: Callable[[SparkSession], None],
    stopping: ExitStack,
) -> Iterator[None]:
    """`stopping` is to be closed after the dry run."""

    def start(call: _Start) -> SparkSession:
        master = {**settings, **call.settings}.get("spark.master")
        defaults = session.on_this_machine() if startup.is_local(master) else {}
        ctrl_c = signal.getsignal(signal.SIGINT)
        with quiet_start(), startup.on_behalf_of_another_thread():
            call.with_defaults({**session.QUIET, **session.SURVIVING, **defaults, **settings})
        signal.signal(signal.SIGINT, ctrl_c)  # PySpark has put its own in place of the dry run's.
        spark = SparkSession(call.context)
        stopping.enter_context(startup.catalog_left_alone(spark))
        stopping.callback(spark.stop)
        if startup.is_submitted():
            call.context.setLogLevel("OFF")
        _give_files(call.context, script, stopping)
        return spark

    with one_context(lambda call: attach(dry.outside(start)(call))):
        if dry.spark:
            _give_files(dry.spark.sparkContext, script, stopping)
        yield


class RealHost:
    """Spark is as `spark-submit` would start it. It stops only once there is nothing to debug."""

    def __init__(self, script: ScriptFile, settings: Settings, cleanup: ExitStack) -> None:
        self._script, self._settings, self._cleanup = script, settings, cleanup
        self._put_off: list[Callable[[], None]] = []
        self._is_stopping = False
        self._callers = callers_session()
        self.is_own = self._callers is None
        """False if the command was called in a process that has a session, which must stay."""

    @contextmanager
    def hosting(self) -> Iterator[None]:
        original, folder = SparkContext.__init__, Path.cwd()

        def initialise(context: SparkContext, /, *args: Any, **kwargs: Any) -> None:
            call = _Start(original, folder, context, *args, **kwargs)
            if startup.is_local({**self._settings, **call.settings}.get("spark.master")):
                os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            call.with_defaults(self._settings)
            _give_files(context, self._script, self._cleanup)

        with ExitStack() as patches:
            if self._callers:
                _give_files(self._callers.sparkContext, self._script, self._cleanup)
                patches.enter_context(one_context())
            else:
                patches.enter_context(replaced(SparkContext, "__init__", initialise))
            for owner in (SparkContext, SparkSession):
                patches.enter_context(replaced(owner, "stop", self._later(vars(owner)["stop"])))
            for starter, name in (
                (SparkContext, "__init__"),
                (SparkContext, "getOrCreate"),
                (SparkSession.Builder, "getOrCreate"),
            ):
                method = self._after_stopping(vars(starter)[name])
                patches.enter_context(replaced(starter, name, method))
            yield

    def stop_if_asked(self) -> None:
        self._is_stopping = True
        try:
            while self._put_off:
                self._put_off.pop()()
        finally:
            self._is_stopping = False

    def _later(self, stop: Callable[[Any], None]) -> Callable[[Any], None]:
        def put_off(owner: Any) -> None:
            if self._is_stopping:
                stop(owner)
            elif self.is_own:
                self._put_off.append(partial(stop, owner))

        return put_off

    def _after_stopping(self, method: Any) -> Any:
        """A script that starts Spark anew gets a new one."""
        function = getattr(method, "__func__", method)

        def anew(*args: Any, **kwargs: Any) -> Any:
            self.stop_if_asked()
            return function(*args, **kwargs)

        return classmethod(anew) if isinstance(method, classmethod) else anew
