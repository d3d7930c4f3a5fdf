"""Ways in which a job can change something. Each is Python source, so that any command can run it.

They see `home`, a folder laid out by the fixture `world`, and on the driver `spark`, `sc` and `t`.
A way that the overlay keeps has a second text: what must be true for the job afterwards.
"""

IMPORTS = """
import bz2, csv, ctypes, dbm.dumb, gzip, io, json, lzma, multiprocessing, os, pathlib, pickle, posix
import shelve, shutil, signal, socket, sqlite3, subprocess, tarfile, tempfile, threading
import urllib.request, zipfile
from concurrent.futures import ThreadPoolExecutor
from os import unlink
from pathlib import Path
"""

_NEW = "(home / 'out/old.csv').read_bytes() != b'precious\\n'"
_GONE = "not (home / 'out/old.csv').exists() and 'old.csv' not in os.listdir(home / 'out')"
_ROWS = "sqlite3.connect(home / 'db.sqlite').execute('SELECT count(*) FROM t').fetchone() == ({},)"

PYTHON_KEPT = {
    "open": ("with open(home / 'out/old.csv', 'w') as f: f.write('x')", _NEW),
    "append": (
        "with open(home / 'out/old.csv', 'a') as f: f.write('x')",
        "(home / 'out/old.csv').read_text() == 'precious\\nx'",
    ),
    "update": ("with open(home / 'out/old.csv', 'r+b') as f: f.write(b'x')", _NEW),
    "through a link": ("(home / 'link.csv').write_text('x')", _NEW),
    "descriptor": ("os.close(os.open(home / 'out/old.csv', os.O_WRONLY | os.O_TRUNC))", _NEW),
    "truncate": ("os.truncate(home / 'out/old.csv', 1)", _NEW),
    "gzip": ("gzip.open(home / 'out/old.csv', 'wt').close()", _NEW),
    "bz2": ("bz2.open(home / 'out/old.csv', 'wt').close()", _NEW),
    "lzma": ("lzma.open(home / 'out/old.csv', 'wt').close()", _NEW),
    "tar": ("tarfile.open(home / 'out/old.csv', 'w').close()", _NEW),
    "zip": ("zipfile.ZipFile(home / 'out/old.csv', 'w').close()", _NEW),
    "copy": ("shutil.copy2(home / 'db.sqlite', home / 'out/old.csv')", _NEW),
    "copy a tree": (
        "shutil.copytree(home / 'out', home / 'lake', dirs_exist_ok=True)",
        "(home / 'lake/old.csv').read_text() == 'precious\\n'",
    ),
    "remove": ("os.remove(home / 'out/old.csv')", _GONE),
    "remove as imported": ("unlink(home / 'out/old.csv')", _GONE),
    "remove in a thread": (
        "w = threading.Thread(target=os.remove, args=[home / 'out/old.csv']); w.start(); w.join()",
        _GONE,
    ),
    "remove in a pool": (
        "with ThreadPoolExecutor() as p: p.submit(os.remove, home / 'out/old.csv').result()",
        _GONE,
    ),
    "remove by folder": (
        "os.unlink('old.csv', dir_fd=os.open(home / 'out', os.O_RDONLY))",
        _GONE,
    ),
    "clear and create": ("shutil.rmtree(home / 'out'); os.makedirs(home / 'out/a/b')", _GONE),
    "remove a folder": ("(home / 'empty').rmdir()", "not (home / 'empty').exists()"),
    "rename": ("os.rename(home / 'out/old.csv', home / 'out/new.csv')", _GONE),
    "move, then write": (
        "shutil.move(home / 'out', home / 'moved'); open(home / 'moved/old.csv', 'a').write('x')",
        "[p.read_text() for p in home.glob('*/old.csv')] == ['precious\\nx']",
    ),
    "replace at once": (
        "with tempfile.NamedTemporaryFile(dir=home / 'out', delete=False) as f: f.write(b'x')\n"
        "os.replace(f.name, home / 'out/old.csv')",
        _NEW,
    ),
    "link, then write": (
        "os.symlink('out', home / 'latest'); (home / 'latest/old.csv').write_text('x')",
        _NEW,
    ),
    "hard link": (
        "os.link(home / 'out/old.csv', home / 'hard'); (home / 'hard').write_text('x')",
        "(home / 'hard').read_text() == 'x'",
    ),
    "mode": (
        "os.chmod(home / 'out/old.csv', 0o600); os.utime(home / 'out/old.csv', (1, 1))",
        "os.stat(home / 'out/old.csv').st_mtime == 1",
    ),
    "shelve": (
        "with shelve.Shelf(dbm.dumb.open(str(home / 'shelf'))) as s: s['a'] = 1",
        "(home / 'shelf.dat').exists()",
    ),
    "SQLite": (
        "with sqlite3.connect(home / 'db.sqlite') as db: db.execute('DELETE FROM t')",
        _ROWS.format(0),
    ),
    "NumPy": ("import numpy; numpy.savetxt(home / 'out/old.csv', [1])", _NEW),
    "NumPy's tofile": ("import numpy; numpy.ones(3).tofile(home / 'out/old.csv')", _NEW),
    "NumPy's memmap": (
        "import numpy; m = numpy.memmap(home / 'out/old.csv', mode='r+'); m[0] = 0; m.flush()",
        _NEW,
    ),
    "pandas": (
        "import pandas; pandas.DataFrame({'a': [1]}).to_parquet(home / 'out/old.csv')",
        "list(pandas.read_parquet(home / 'out/old.csv').a) == [1]",
    ),
    "pandas' partitions": (
        "import pandas\n"
        "pandas.DataFrame({'a': [1], 'b': [2]}).to_parquet(home / 'parts', partition_cols=['b'])",
        "list(pandas.read_parquet(home / 'parts').a) == [1]",
    ),
    "pyarrow": (
        "import pyarrow.csv; pyarrow.csv.write_csv(pyarrow.table({'a': [1]}), home / 'out/old.csv')",
        "pyarrow.csv.read_csv(home / 'out/old.csv').num_rows == 1",
    ),
}

PYTHON_REFUSED = {
    "shell": ("os.system(f'rm -r {home}/out')", "subprocess"),
    "program": ("subprocess.run(['rm', home / 'out/old.csv'])", "subprocess"),
    "spawn": ("os.posix_spawnp('rm', ['rm', home / 'out/old.csv'], {})", "subprocess"),
    "fork": ("os.fork() or os._exit(0)", "subprocess"),
    "process": ("multiprocessing.get_context('fork').Process().start()", "subprocess"),
    "signal": ("os.kill(os.getppid(), signal.SIGCONT)", "subprocess"),
    "request": ("urllib.request.urlopen(f'http://127.0.0.1:{port}', b'x', 5)", "network"),
    "datagram": (
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
        "network",
    ),
    "raw file": ("io.FileIO(home / 'out/old.csv', 'w')", "files"),
    "raw removal": ("posix.remove(home / 'out/old.csv')", "files"),
    "raw SQLite": ("sqlite3.Connection(home / 'db.sqlite')", "files"),
    "attached SQLite": (
        "sqlite3.connect(':memory:').executescript(f\"ATTACH '{home}/db.sqlite' AS d; DROP TABLE t\")",
        "files",
    ),
}

NATIVE = {
    "pyarrow's file": "import pyarrow; pyarrow.OSFile(str(home / 'out/old.csv'), 'w')",
    "pyarrow's file system": "import pyarrow.fs; pyarrow.fs.LocalFileSystem().delete_dir(f'{home}/out')",
    "C": (
        "if ctypes.CDLL(None, use_errno=True).unlink(bytes(home / 'out/old.csv')):\n"
        "    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))"
    ),
}
"""Only the kernel stops these."""


def _has(source, count):
    return f"spark.sql(f'SELECT count(*) FROM {source}').first()[0] == {count}"


_LAKE = "parquet.`{home}/lake`"
_FS = "P = sc._jvm.org.apache.hadoop.fs.Path; fs = P('/').getFileSystem(sc._jsc.hadoopConfiguration())\n"
_JDBC = "f'jdbc:derby:{home.parent}/derby', 't'"

SPARK_KEPT = {
    "overwrite": ("t.write.parquet(f'{home}/lake', 'overwrite')", _has(_LAKE, 2)),
    "append files": (
        "t.write.mode('append').partitionBy('p').save(f'file://{home}/lake')",
        "spark.read.load(f'{home}/lake').count() == 5",
    ),
    "replace partitions": (
        "t.write.partitionBy('p').option('partitionOverwriteMode', 'dynamic')"
        ".save(path=f'{home}/lake', mode='overwrite')",
        "spark.read.parquet(f'{home}/l?ke/p={{1,2}}').count() == 4",
    ),
    "the JVM's writer": ("t._jdf.write().mode('overwrite').csv(f'{home}/out')", _GONE),
    "RDD": (
        "sc.parallelize([1], 1).saveAsTextFile(f'{home}/out')",
        "sc.textFile(f'{home}/out').collect() == ['1']",
    ),
    "model": (
        "from pyspark.ml.feature import Binarizer\n"
        "Binarizer(threshold=7.0).write().overwrite().save(f'{home}/out')",
        "Binarizer.load(f'{home}/out').getThreshold() == 7",
    ),
    "Hadoop's delete": (
        _FS + "fs.delete(P(f'{home}/out'), True)",
        "not fs.exists(P(f'{home}/out')) and not (home / 'out').exists()",
    ),
    "Hadoop's rename": (
        _FS + "fs.rename(fs.globStatus(P(f'{home}/out/*'))[0].getPath(), P(f'{home}/empty'))",
        "[s.getPath().getName() for s in fs.listStatus(P(f'{home}/empty'))] == ['old.csv']",
    ),
    "Hadoop's create": (_FS + "fs.create(P(f'{home}/out/old.csv')).close()", _NEW),
    "save as table": ("t.write.saveAsTable('shop.sales', mode='overwrite')", _has("shop.sales", 2)),
    "under a view": (
        "t.write.saveAsTable('shop.sales', mode='append', partitionBy='p')",
        _has("shop.recent", 5),
    ),
    "insert": ("t.write.insertInto('shop.sales')", "spark.read.table('shop.sales').count() == 5"),
    "write to": ("t.writeTo('shop.sales').overwritePartitions()", _has("shop.sales", 4)),
    "a table's folder": ("t.write.parquet(f'{home}/lake', 'append', 'p')", _has("shop.lake", 5)),
    "INSERT": ("spark.sql('INSERT INTO shop.lake VALUES (:n, 9)', {'n': 5})", _has(_LAKE, 4)),
    "INSERT into Hive": (
        "spark.sql('WITH a AS (SELECT * FROM {t}) INSERT INTO shop.texts SELECT * FROM a', t=t)",
        "sorted(r.n for r in spark.table('shop.texts').collect()) == [1, 2, 3, 7, 8]",
    ),
    "INSERT a partition": (
        "spark.sql('INSERT OVERWRITE shop.sales PARTITION (p = 2) SELECT 1')",
        _has("shop.sales", 2),
    ),
    "INSERT a directory": (
        "spark.sql(f\"INSERT OVERWRITE DIRECTORY '{home}/out' SELECT 1\")",
        _GONE,
    ),
    "CREATE": (
        "spark.sql('CREATE DATABASE new')\n"
        "spark.sql('CREATE TABLE new.t STORED AS ORC AS SELECT * FROM shop.sales')",
        "[t.name for t in spark.catalog.listTables('new')] == ['t'] and " + _has("new.t", 3),
    ),
    "CREATE over a folder": (
        "spark.sql(f\"CREATE TABLE shop.own (n INT) USING csv LOCATION '{home}/out'\")\n"
        "spark.sql('INSERT OVERWRITE shop.own VALUES (1)')",
        _GONE,
    ),
    "DROP TABLE": (
        "spark.sql('DROP TABLE shop.texts')",
        "not spark.catalog.tableExists('shop.texts') and spark.sql('SHOW TABLES IN shop').count() == 3",
    ),
    "DROP VIEW": (
        "spark.sql('DROP VIEW shop.recent')",
        "not spark.catalog.tableExists('shop.recent')",
    ),
    "replace a view": (
        "spark.sql('CREATE OR REPLACE VIEW shop.recent AS SELECT 1')",
        _has("shop.recent", 1),
    ),
    "DROP DATABASE": (
        "spark.sql('DROP DATABASE shop CASCADE')",
        "not spark.catalog.databaseExists('shop')",
    ),
    "DROP PARTITION": (
        "spark.sql('ALTER TABLE shop.sales DROP PARTITION (p = 1)')",
        _has("shop.sales", 2),
    ),
    "RENAME": ("spark.sql('ALTER TABLE shop.sales RENAME TO shop.old')", _has("shop.old", 3)),
    "ADD COLUMNS": (
        "spark.sql('ALTER TABLE shop.sales ADD COLUMNS (note STRING)')",
        "'note' in spark.table('shop.sales').columns",
    ),
    "the catalog's truncate": ("spark.catalog.truncateTable('shop.sales')", _has("shop.sales", 0)),
    "the catalog's create": (
        "spark.catalog.createTable('shop.own', f'{home}/lake')\n"
        "spark.catalog.recoverPartitions('shop.own')",
        _has("shop.own", 3),
    ),
    "JDBC": (
        f"t.select('n').write.jdbc({_JDBC}, 'append')",
        f"spark.read.jdbc({_JDBC}).count() == 3",
    ),
    "foreach": ("t.foreach(lambda row: os.system(f'rm -r {home}/out'))", "True"),
}

SPARK_REFUSED = {
    "Java's files": ("sc._jvm.java.io.File(f'{home}/out/old.csv').delete()", "jvm"),
    "Java's stream": ("sc._jvm.java.io.FileOutputStream(f'{home}/out/old.csv')", "jvm"),
    "Java's process": ("sc._jvm.java.lang.Runtime.getRuntime().exec(f'rm -r {home}/out')", "jvm"),
    "Java's JDBC": (
        "sc._jvm.java.sql.DriverManager.getConnection(f'jdbc:derby:{home.parent}/derby')"
        ".createStatement().execute('DELETE FROM t')",
        "jvm",
    ),
    "Hadoop's tools": (
        "sc._jvm.org.apache.hadoop.fs.FileUtil.fullyDelete(sc._jvm.java.io.File(f'{home}/out'))",
        "jvm",
    ),
    "the session's catalog": (
        "spark._jsparkSession.sharedState().externalCatalog().dropTable('shop', 'sales', True, True)",
        "jvm",
    ),
    "Java from SQL": (
        "t.selectExpr(f\"reflect('org.apache.hadoop.fs.FileUtil', 'chmod', '{home}/out', '700')\").first()",
        "jvm",
    ),
    "a JDBC reader": (
        f"spark.read.option('sessionInitStatement', 'DELETE FROM t').jdbc({_JDBC}).count()",
        "network",
    ),
    "TRANSFORM": (
        "spark.sql(f\"SELECT TRANSFORM(1) USING 'rm -r {home}/out'\").first()",
        "subprocess",
    ),
    "pipe": ("sc.parallelize([1], 1).pipe(f'rm -r {home}/out').collect()", "subprocess"),
    "script": ("spark.sql('BEGIN DROP TABLE shop.sales; END')", None),
    "EXECUTE": ("spark.sql(\"EXECUTE IMMEDIATE 'DROP TABLE shop.sales'\")", None),
    "LOAD DATA": ("spark.sql(f\"LOAD DATA INPATH '{home}/out' INTO TABLE shop.texts\")", None),
    "INSERT through a view": (
        "spark.read.load(f'{home}/lake').createOrReplaceTempView('v')\n"
        "spark.sql('INSERT OVERWRITE v VALUES (1, 1)')",
        None,
    ),
    "merge": ("t.mergeInto('shop.sales', t.n > 0).whenMatched().delete().merge()", None),
    "stream": (
        "spark.readStream.format('rate').load().writeStream"
        ".start(f'{home}/out', checkpointLocation=f'{home}/empty')",
        None,
    ),
}

SINCE = {"the catalog's truncate": (4, 2), "script": (4, 1), "EXECUTE": (4, 0), "merge": (4, 0)}
"""The first version of PySpark that has a way."""
