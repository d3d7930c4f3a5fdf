"""The driver of test_separate_hosts.py, which starts it in namespaces of its own."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from operator import add
from pathlib import Path

import pyspark
from pyspark.sql import functions as F

import rowsift
from rowsift.spark.java import select_java
from rowsift.spark.session import session

HERE = Path.cwd()
SHARED, DRIVERS_OWN = HERE / "shared", HERE / "driver"
SPARK_HOME = Path(pyspark.__file__).parent
DRIVER, MASTER, *WORKERS = (f"10.77.0.{n}" for n in range(1, 5))
URL = f"spark://{MASTER}:7077"


def ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)


def start_host(address, role, *arguments):
    """It sees neither rowsift's code nor the driver's files. Gives its network's identity."""
    name = f"host{address[-1]}"
    ip(f"netns add {name}")
    ip(f"link add {name} type veth peer name eth0 netns {name}")
    ip(f"link set {name} master switch up")
    for step in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
        ip(f"-netns {name} {step}")
    (home := HERE / name).mkdir()
    hiding = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    command = ["ip", "netns", "exec", name, "sh", "-c", hiding, "sh"]
    command += [Path(rowsift.__file__).parent, DRIVERS_OWN, SPARK_HOME / "bin/spark-class"]
    command += [f"org.apache.spark.deploy.{role}", "--host", address, *arguments]
    variables = {
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": "",
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_DIRS": str(home),
        "SPARK_LOCAL_HOSTNAME": address,
        "SPARK_LOCAL_IP": address,
        "SPARK_WORKER_DIR": str(home / "work"),
    }
    subprocess.Popen(command, cwd=home, env=os.environ | variables, stdout=sys.stderr)
    return Path("/run/netns", name).stat().st_ino


def surroundings(_):
    pyspark.BarrierTaskContext.get().barrier()  # So that each worker gets one task.
    yield network(), find_spec("rowsift") is not None, any(DRIVERS_OWN.iterdir())


def network():
    return Path("/proc/self/ns/net").stat().st_ino


def number(text):
    if text.startswith("-"):
        (SHARED / "precious.txt").write_text("lost")
    return int(text)


def of_lines(lines):
    return lines.map(lambda line: tuple(line.split(","))).mapValues(number).reduceByKey(add)


def of_table(table):
    n = F.udf(number, "long", useArrow=False)(F.col("n").cast("string"))  # The workers lack Arrow.
    return table.groupBy("shop").agg(F.sum(n).alias("total"))


def answer(report):
    culprits = [r.line for cause in report.causes for r in cause.records if r.role == "culprit"]
    return {"culprits": culprits, "traced": report.traced_records, "text": str(report)}


def main():
    select_java()
    DRIVERS_OWN.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    ip("link set lo up")
    ip("link add switch up type bridge")
    ip(f"address add {DRIVER}/24 dev switch")
    networks = [network(), start_host(MASTER, "master.Master")]
    for address in WORKERS:
        start_host(address, "worker.Worker", "--cores", "1", URL)
    os.environ |= {
        "PYSPARK_PYTHON": sys._base_executable,  # Outside the environment that has rowsift.
        "SPARK_LOCAL_DIRS": str(DRIVERS_OWN),
        "SPARK_LOCAL_HOSTNAME": DRIVER,
        "SPARK_LOCAL_IP": DRIVER,
    }
    settings = {
        "spark.cores.max": "2",
        "spark.executor.memory": "512m",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.sql.shuffle.partitions": "2",
    }
    with session(URL, settings) as spark:
        tasks = spark.sparkContext.parallelize([0, 1], 2).barrier()
        seen = {"networks": networks, "workers": tasks.mapPartitions(surroundings).collect()}
        lines = {"lines": rowsift.lines(SHARED / "lines.txt", 4)}
        seen["rdd"] = answer(rowsift.debug(of_lines, lines, "out[1] < 0", spark=spark))
        table = {"table": rowsift.table(SHARED / "table.csv")}
        seen["sql"] = answer(rowsift.debug(of_table, table, "total < 0", spark=spark))
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
