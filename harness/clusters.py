"""Start the Spark clusters that experiments run on, and always stop them."""

import os
import re
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyspark
from pyspark.sql import SparkSession

import rowsift
from harness.files import ROOT
from rowsift.spark.java import select_java
from rowsift.spark.session import LOOPBACK, local_session, session

LIBRARY = Path(rowsift.__file__).resolve().parent
SPARK_HOME = Path(pyspark.__file__).parent
IMPORT_FROM_ROOT = {"spark.executorEnv.PYTHONPATH": str(ROOT)}
START_TIMEOUT_S = 120

# Runs a command beside a watcher that kills their process group when standard input closes.
# The kernel closes that pipe however we end, so even SIGKILL leaves no JVM behind.
TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@"'


@dataclass(frozen=True)
class Standalone:
    """A running Spark master and its workers."""

    url: str
    master: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]
    cores: int

    def session(self, settings: Mapping[str, str] | None = None) -> SparkSession:
        """A session that starts once every worker's executor has joined."""
        all_executors = {
            "spark.cores.max": str(self.cores),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": f"{START_TIMEOUT_S}s",
        }
        return local_session(self.url, {**IMPORT_FROM_ROOT, **all_executors, **(settings or {})})


class _KeptSession:
    """The last session that was asked for, left open in case the next step asks for the same."""

    def __init__(self, daemons: ExitStack) -> None:
        self._daemons = daemons
        self._standalone: Standalone | None = None
        self._open: tuple[tuple[str, dict[str, str]], SparkSession] | None = None

    def get(self, master: str, settings: Mapping[str, str]) -> SparkSession:
        wanted = master, dict(settings)
        if self._open and self._open[0] == wanted:
            return self._open[1]
        self.stop()
        if master == "standalone":
            self._standalone = self._standalone or self._daemons.enter_context(standalone())
            spark = self._standalone.session(settings)
        else:
            spark = local_session(master, {**IMPORT_FROM_ROOT, **settings})
        self._open = wanted, spark
        # The settings that start a JVM become its properties, and so the next session's defaults.
        jvm: Any = spark.sparkContext._jvm
        for key in list(jvm.System.getProperties().stringPropertyNames()):
            if key.startswith("spark.") and not key.startswith("spark.submit."):
                jvm.System.clearProperty(key)
        return spark

    def stop(self) -> None:
        if self._open:
            self._open[1].stop()
        self._open = None


_kept: _KeptSession | None = None


@contextmanager
def keeping_sessions() -> Iterator[None]:
    """Within this, `connect` reuses its session and its standalone cluster, and stops neither."""
    global _kept
    with ExitStack() as running:
        _kept = _KeptSession(running)
        try:
            yield
        finally:
            kept, _kept = _kept, None
            kept.stop()


@contextmanager
def connect(master: str, settings: Mapping[str, str]) -> Iterator[SparkSession]:
    """A session, on a master URL or on `standalone`, whose executors can import this project."""
    if _kept and master.startswith(("local", "standalone")):
        yield _kept.get(master, settings)
    elif master == "standalone":
        with standalone() as started, started.session(settings) as spark:
            yield spark
    elif master.startswith("local"):
        with local_session(master, {**IMPORT_FROM_ROOT, **settings}) as spark:
            yield spark
    else:
        with TemporaryDirectory() as folder, session(master, settings) as spark:
            spark.sparkContext.addPyFile(str(_zip_sources(Path(folder))))
            yield spark


@contextmanager
def standalone(workers: int = 2, cores_each: int | None = None) -> Iterator[Standalone]:
    """A real master and its workers, on free loopback ports. By default they share all cores."""
    cores = cores_each or max(1, (os.cpu_count() or 1) // workers)
    select_java()
    with TemporaryDirectory(prefix="rowsift-cluster-") as scratch, ExitStack() as running:
        master_home = Path(scratch, "master")
        master = running.enter_context(_daemon("master.Master", master_home))
        url = _await_log(master, master_home, r"Starting Spark master at (spark://\S+)\n")[1]
        homes = [Path(scratch, f"worker-{number}") for number in range(workers)]
        processes = [
            running.enter_context(_daemon("worker.Worker", home, "--cores", str(cores), url))
            for home in homes
        ]
        for process, home in zip(processes, homes, strict=True):
            _await_log(process, home, "Successfully registered with master")
        yield Standalone(url, master, processes, cores * workers)


@contextmanager
def _daemon(role: str, home: Path, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    home.mkdir()
    command = [str(SPARK_HOME / "bin" / "spark-class"), f"org.apache.spark.deploy.{role}"]
    command += ["--host", LOOPBACK, "--port", "0", "--webui-port", "0", *arguments]
    environment = {
        **os.environ,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_DIRS": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_WORKER_DIR": str(home / "work"),
        # The REST port would take jobs from anyone on this machine, without authentication.
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    with (
        (home / "log").open("wb") as log,
        subprocess.Popen(
            ["sh", "-c", TETHER, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        ) as process,  # Leaving closes standard input, then waits for the process.
    ):
        yield process


def _await_log(process: subprocess.Popen[bytes], home: Path, pattern: str) -> re.Match[str]:
    deadline = time.monotonic() + START_TIMEOUT_S
    while True:
        log = (home / "log").read_text(errors="replace")
        if found := re.search(pattern, log):
            return found
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"Spark's {home.name} did not start:\n{log}")
        time.sleep(0.1)


def _zip_sources(folder: Path) -> Path:
    archive = folder / "rowsift-sources.zip"
    with zipfile.ZipFile(archive, "w") as sources:
        for package in (LIBRARY, ROOT / "datagen", ROOT / "harness", ROOT / "subjects"):
            for path in package.rglob("*.py"):
                sources.write(path, path.relative_to(package.parent))
    return archive
