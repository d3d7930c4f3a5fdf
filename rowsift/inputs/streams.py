"""Open on the driver any file that Spark can read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from pyspark.sql import SparkSession

from rowsift.spark import jvm
from rowsift.spark.errors import Py4JJavaError

_CHUNK_BYTES = 1 << 20
_SPARK_CODECS = (".gzip", ".zst", ".zstd")


def local_path(uri: str) -> str:
    """A URI as Spark SQL reports it, in the form that a user would write."""
    if uri.startswith("file:"):
        return "/" + unquote(uri.removeprefix("file:")).lstrip("/")
    return unquote(uri)


def is_compressed(spark: SparkSession, uri: str) -> bool:
    is_sparks_own = uri.lower().endswith(_SPARK_CODECS)
    return is_sparks_own or jvm.codec(spark.sparkContext, unquote(uri)) is not None


def open_bytes(spark: SparkSession, uri: str) -> IO[bytes]:
    """Decompressed as by Spark SQL's readers. A file that cannot be read raises an `OSError`."""
    if uri.startswith("file:") and not is_compressed(spark, uri):
        return Path(local_path(uri)).open("rb")
    with _as_os_error(uri):
        stream = jvm.open_file(spark.sparkContext, unquote(uri))
    return io.BufferedReader(_JavaStream(uri, stream), _CHUNK_BYTES)


@contextmanager
def _as_os_error(uri: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        reason = error.java_exception.getMessage()
        raise OSError(f"{local_path(uri)} cannot be read: {reason}") from error


class _JavaStream(io.RawIOBase):
    def __init__(self, uri: str, stream: Any) -> None:
        self._uri, self._stream = uri, stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _as_os_error(self._uri):
            data = self._stream.readNBytes(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
