"""Hadoop's check of a local file against the `.crc` file beside it. Also runs on executors."""

from pathlib import Path
from zlib import crc32

_HEADER_BYTES = 8


class ChecksumError(OSError):
    """The file has changed since Hadoop wrote it, so Spark's own reader would refuse it."""


def verify(path: Path, start: int, stop: int) -> None:
    """Check the chunks that hold these bytes."""
    try:
        sums = path.with_name(f".{path.name}.crc").open("rb")
    except OSError:
        return
    with sums, path.open("rb") as file:
        magic, size = sums.read(4), int.from_bytes(sums.read(4))
        if magic != b"crc\0" or not size:
            return  # Hadoop too ignores a file that is not its own.
        sums.seek(_HEADER_BYTES + start // size * 4)
        for offset in range(file.seek(start - start % size), stop, size):
            if (chunk := file.read(size)) and crc32(chunk).to_bytes(4) != sums.read(4):
                raise ChecksumError(f"Checksum error: {path} at {offset}")
