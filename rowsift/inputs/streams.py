"""Open on the driver any file that Spark can read."""

import io
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from pyspark.sql import SparkSession

from rowsift.spark import jvm

_CHUNK_BYTES = 1 << 20


def local_path(uri: str) -> str:
    """A URI as Spark SQL reports it, in the form that a user would write."""
    if uri.startswith("file:"):
        return "/" + unquote(uri.removeprefix("file:")).lstrip("/")
    return unquote(uri)


def open_bytes(spark: SparkSession, uri: str) -> IO[bytes]:
    """Decompressed, if its name says so."""
    context = spark.sparkContext
    codec = jvm.codec(context, unquote(uri))
    if uri.startswith("file:") and codec is None:
        return Path(local_path(uri)).open("rb")
    stream = jvm.open_file(context, unquote(uri))
    raw = _JavaStream(stream if codec is None else codec.createInputStream(stream))
    return io.BufferedReader(raw, _CHUNK_BYTES)


class _JavaStream(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.readNBytes(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
