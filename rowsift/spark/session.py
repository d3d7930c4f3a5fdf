"""Start a quiet Spark session."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

from rowsift.spark.java import select_java

LOOPBACK = "127.0.0.1"
LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")

QUIET = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={LOG_SETTINGS.as_uri()}",
}
SURVIVING = {"spark.executor.killOnFatalError.depth": "0"}
"""Otherwise a record that overflows a task's stack ends the executor's JVM."""


def local_session(
    master: str = "local[*]", settings: Mapping[str, str] | None = None
) -> SparkSession:
    """A session on this machine: it listens on loopback only, and its workers run this Python."""
    return session(master, {**on_this_machine(), **(settings or {})})


def on_this_machine() -> dict[str, str]:
    """Prepare the environment for a local session, and give its settings."""
    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    os.environ["PYSPARK_PYTHON"] = sys.executable
    loopback = {"spark.driver.host": LOOPBACK, "spark.driver.bindAddress": LOOPBACK}
    # Over TCP, every Python task waits some 40 ms for a delayed acknowledgement.
    sockets = {"spark.python.unix.domain.socket.enabled": str(os.name == "posix").lower()}
    return loopback | sockets


def session(master: str, settings: Mapping[str, str]) -> SparkSession:
    """A session on any master. Addresses and the workers' Python are left to Spark's settings."""
    select_java()
    builder = SparkSession.builder.master(master).appName("rowsift")
    with _killing_new_children_on_interrupt():
        return builder.config(map={**QUIET, **settings}).getOrCreate()


@contextmanager
def _killing_new_children_on_interrupt() -> Iterator[None]:
    """PySpark's JVM ignores Ctrl-C, and one that is abandoned while it starts never exits."""
    earlier = set(psutil.Process().children())
    try:
        yield
    except KeyboardInterrupt:
        for child in set(psutil.Process().children()) - earlier:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        raise
