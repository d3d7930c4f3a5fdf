import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from datagen.tpc import tables
from rowsift.spark.java import SPARK_VERSION
from rowsift.spark.session import local_session

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

# The tests' Spark jobs are too short for the optimising compiler to pay off. Without it, the JVM
# would also shrink its code cache, which Spark's generated classes then fill.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
# Every JVM that a test starts inherits these. JAVA_TOOL_OPTIONS would print a line on each start.
os.environ.setdefault("SPARK_LAUNCHER_OPTS", QUICK_JVM)
os.environ.setdefault("SPARK_DAEMON_JAVA_OPTS", QUICK_JVM)
os.environ.setdefault(
    "SPARK_SUBMIT_OPTS", f"{QUICK_JVM} '-Dspark.executor.defaultJavaOptions={QUICK_JVM}'"
)
if SPARK_VERSION < (4, 0):  # Many tests need the crashes that have been the default since then.
    os.environ["SPARK_SUBMIT_OPTS"] += " -Dspark.sql.ansi.enabled=true"


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        for mark in item.iter_markers("since_spark"):
            if mark.args > SPARK_VERSION:
                item.add_marker(pytest.mark.skip(reason="this PySpark lacks the feature"))
        if item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.own_spark)
        elif "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(request):
    """Two cores, and two attempts for each task, so that a test can provoke a retry."""
    # Workers unpickle functions by the name of their module: a subject's, or a test file's.
    folders = [ROOT, *sorted({item.path.parent for item in request.session.items})]
    path = os.pathsep.join(map(str, folders))
    with local_session("local[2,2]", {"spark.executorEnv.PYTHONPATH": path}) as session:
        yield session


@pytest.fixture(scope="session")
def clean_tpch(tmp_path_factory):
    """TPC-H's tables at scale 0.01."""
    folder = tmp_path_factory.mktemp("clean")
    tables.generate("tpch", folder, 0.01, parts=2)
    return folder
