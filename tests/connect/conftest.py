"""Two servers: Sail, and PySpark's own if an interpreter with the whole of PySpark is at hand."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SERVER_PYTHON = Path(os.environ.get("ROWSIFT_SERVER_PYTHON", ROOT / ".venv/bin/python"))

SAIL = """
import sys
from pysail.spark import SparkConnectServer
server = SparkConnectServer(port=int(sys.argv[1]))
server.start()
sys.stdin.read()
"""
PYSPARK = """
import os, sys
from rowsift.spark.session import local_session
local_session("local[2]", {
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": sys.argv[1],
    "spark.sql.shuffle.partitions": "2",
})
sys.stdin.read()
"""


@contextmanager
def serving(python, code, folder):
    """The server ends when its standard input does."""
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    variables = {"PYTHONPATH": str(ROOT), "PYSPARK_PYTHON": sys.executable, "RUST_LOG": "off"}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [python, "-c", code, str(port)],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
    try:
        while True:
            assert server.poll() is None, (folder / "server.log").read_text()
            with socket.socket() as line:
                if line.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"sc://127.0.0.1:{port}"
    finally:
        server.stdin.close()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()


@pytest.fixture(scope="session")
def sail_url(tmp_path_factory):
    if not (find_spec("grpc") and find_spec("pysail")):
        pytest.skip("needs tests/connect/requirements.txt")
    with serving(sys.executable, SAIL, tmp_path_factory.mktemp("sail")) as url:
        yield url


@pytest.fixture(scope="session")
def pyspark_url(tmp_path_factory):
    if not (find_spec("grpc") and SERVER_PYTHON.exists()):
        pytest.skip("needs grpc, and ROWSIFT_SERVER_PYTHON with the whole of PySpark")
    with serving(SERVER_PYTHON, PYSPARK, tmp_path_factory.mktemp("pyspark")) as url:
        yield url


@contextmanager
def session_on(url):
    from rowsift.spark.connect_client import end_session, new_session

    session = new_session(url)
    try:
        yield session
    finally:
        end_session(session)


@pytest.fixture
def sail(sail_url):
    with session_on(sail_url) as session:
        yield session


@pytest.fixture
def own_server(pyspark_url):
    with session_on(pyspark_url) as session:
        yield session


@pytest.fixture(params=["sail", "own_server"])
def remote(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(tmp_path):
    """Runs `rowsift` in a process of its own, as a user does."""

    def run(*arguments):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("SPARK_CONNECT")}
        return subprocess.run(
            [sys.executable, "-m", "rowsift", *map(str, arguments)],
            cwd=tmp_path,
            env=variables | {"PYTHONPATH": str(ROOT), "COLUMNS": "200"},
            capture_output=True,
            text=True,
            timeout=200,
        )

    return run


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A million sales of 1,000 shops in 5 regions. Each fault has a column of its own."""
    pytest.importorskip("grpc")
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    folder, size, random = tmp_path_factory.mktemp("shop"), 1_000_000, np.random.default_rng(7)
    amount, quantity = random.integers(1, 100, size) / 4, random.integers(1, 9, size)
    unit, units = np.full(size, "kg", object), quantity.copy()
    text = quantity.astype(str).astype(object)
    amount[654_321], unit[123_456], text[777_777], units[222_222] = 9e9, "t", "n/a", 0
    sales = {"id": np.arange(size), "shop_id": random.integers(0, 1_000, size), "amount": amount}
    sales |= {"quantity": quantity, "unit": unit, "text": text, "units": units}
    parquet.write_table(pa.table(sales), folder / "sales.parquet", row_group_size=100_000)
    shops = {"id": range(1_000), "region": [f"r{n % 5}" for n in range(1_000)]}
    parquet.write_table(pa.table(shops), folder / "shops.parquet")
    return folder
