import ipaddress
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from processes import alive, jvms, wait_until

from harness.clusters import standalone

ROOT = Path(__file__).parents[2]

# A process holds one Spark context, and the test process has its own.
ON_A_MASTER_URL = """
import sys
from harness.clusters import connect

def where(_):
    import subjects
    return subjects.__file__

with connect(sys.argv[1], {"spark.driver.host": "127.0.0.1"}) as spark:
    print(spark.sparkContext.parallelize([0], 1).map(where).first())
"""
ON_STANDALONE = """
import sys, subjects
from harness.clusters import connect

with connect("standalone", {}) as spark:
    job = subjects.load("weather_analysis").job
    print(job(spark.sparkContext.parallelize(["99504,01/01/1992,1ft"], 2)).count(), flush=True)
    sys.stdin.read()
"""


def listening(process):
    connections = process.net_connections()
    addresses = [ipaddress.ip_address(c.laddr.ip) for c in connections if c.status == "LISTEN"]
    return [getattr(address, "ipv4_mapped", None) or address for address in addresses]


@pytest.mark.spark
def test_standalone_stays_on_loopback_and_dies_with_a_killed_driver():
    command = [sys.executable, "-c", ON_STANDALONE]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"2\n"
        started = psutil.Process(run.pid).children(recursive=True)
        assert len(jvms(started)) == 6  # the master, two workers, two executors and the driver
        assert all(address.is_loopback for jvm in jvms(started) for address in listening(jvm))
        (master,) = [jvm for jvm in jvms(started) if "master.Master" in " ".join(jvm.cmdline())]
        assert len(listening(master)) == 2  # its own port and its web page, but no REST port
        run.kill()
    assert wait_until(lambda: not alive(started))


@pytest.mark.spark
def test_any_master_url_gets_the_sources_and_an_error_stops_the_cluster(monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    with pytest.raises(ZeroDivisionError), standalone(workers=1, cores_each=1) as cluster:
        command = [sys.executable, "-c", ON_A_MASTER_URL, cluster.url]
        imported_from = subprocess.check_output(command, cwd=ROOT, text=True)
        raise ZeroDivisionError
    assert "rowsift-sources.zip" in imported_from
    assert all(process.poll() is not None for process in [cluster.master, *cluster.workers])
