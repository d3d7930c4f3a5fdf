"""Stored data of every kind, which each test must leave as it found it."""

import socket
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from pyspark.sql import SparkSession

from rowsift.spark.bridge import java

SETUP = """
CREATE DATABASE shop
CREATE TABLE shop.sales USING parquet PARTITIONED BY (p) AS \
SELECT * FROM VALUES (1, 1), (2, 2), (3, 2) t(n, p)
CREATE TABLE shop.texts STORED AS textfile AS SELECT * FROM shop.sales
CREATE VIEW shop.recent AS SELECT * FROM shop.sales
"""


class World(NamedTuple):
    spark: SparkSession
    home: Path
    server: socket.socket

    @property
    def port(self):
        return self.server.getsockname()[1]

    def state(self):
        files = {
            path: (
                path.lstat().st_mode,
                path.lstat().st_mtime_ns,
                path.is_file() and path.read_bytes(),
            )
            for path in self.home.rglob("*")
        }
        catalog = self.spark._jsparkSession.sharedState().externalCatalog()
        tables = [catalog.listDatabases().toString(), catalog.listTables("shop").toString()]
        for name in ("lake", "recent", "sales", "texts"):
            tables.append(catalog.getTable("shop", name).toString())
        tables.append(
            catalog.listPartitionNames(
                "shop", "sales", self.spark._jvm.scala.Option.empty()
            ).toString()
        )
        with closing(derby(self.spark, self.home)) as connection:
            rows = connection.createStatement().executeQuery("SELECT count(*) FROM t")
            rows.next()
            count = rows.getInt(1)
        with pytest.raises(BlockingIOError):
            self.server.accept()
        return files, tables, count


def derby(spark, home):
    return spark._jvm.java.sql.DriverManager.getConnection(
        f"jdbc:derby:{home.parent}/derby;create=true"
    )


@pytest.fixture(scope="session")
def untouched_world(spark, tmp_path_factory):
    """Its session has a Hive metastore, and shares the JVM of the others."""
    root = tmp_path_factory.mktemp("world")
    home = root / "home"
    (home / "empty").mkdir(parents=True)
    (home / "out").mkdir()
    (home / "out/old.csv").write_text("precious\n")
    (home / "link.csv").symlink_to("out/old.csv")
    with closing(sqlite3.connect(home / "db.sqlite")) as db:
        db.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    spark._jvm.System.setProperty("derby.stream.error.file", str(root / "derby.log"))
    with closing(derby(spark, home)) as connection:
        connection.createStatement().execute("CREATE TABLE t (n INT)")
        connection.createStatement().execute("INSERT INTO t VALUES (1)")
    sessions = java("org.apache.spark.sql.classic.SparkSession")
    builder = sessions.builder()
    for key, value in {
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    }.items():
        builder.config(key, value)
    sessions.clearActiveSession()
    sessions.clearDefaultSession()
    hive = SparkSession(spark.sparkContext, builder.getOrCreate())
    sessions.setActiveSession(spark._jsparkSession)
    sessions.setDefaultSession(spark._jsparkSession)
    SparkSession(spark.sparkContext, spark._jsparkSession)  # The other tests' stays the active one.
    for statement in SETUP.strip().splitlines():
        hive.sql(statement)
    hive.table("shop.sales").write.partitionBy("p").parquet(str(home / "lake"))
    hive.sql(f"CREATE TABLE shop.lake USING parquet LOCATION '{home}/lake'")
    hive.sql("MSCK REPAIR TABLE shop.lake")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield World(hive, home, server)


@pytest.fixture
def world(untouched_world):
    before = untouched_world.state()
    yield untouched_world
    assert untouched_world.state() == before
