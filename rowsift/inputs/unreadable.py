"""Find the files that Spark cannot read: cut short, changed under their checksum, or drifted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame

from rowsift.core.errors import UsageError
from rowsift.inputs.source import file_name
from rowsift.inputs.streams import local_path
from rowsift.spark import jvm
from rowsift.spark.classic import RDD, SparkContext
from rowsift.spark.crashes import ReadFailure, read_failure
from rowsift.spark.errors import SPARK_ERRORS

_MOST_FILES = 32
_COMPARED_FILES = 8


class UnreadableFiles(UsageError):
    """For the debugger this is the answer. For the other tools it is bad input."""

    def __init__(self, name: str, reasons: dict[str, str]) -> None:
        path, reason = next(iter(reasons.items()))
        super().__init__(f"input {name} cannot be read: {path}: {reason}")
        self.name, self.reasons = name, reasons
        """`reasons` is by path."""


def named_in(failure: ReadFailure, uris: Iterable[str]) -> str | None:
    """Spark SQL names the file that it fails on."""
    text = unquote(failure.text)
    mentioned = (uri for uri in uris if local_path(uri) in text)
    return next(
        (u for u in mentioned if re.search(re.escape(local_path(u)) + r"\.?(\s|;|$)", text)), None
    )


def named_by(failure: ReadFailure | None) -> dict[str, str]:
    """The file with its reason, for a failure from before there was a list of files."""
    found = failure and re.search(r"file:? (\w+:/\S+?)\.?(\s|;|$)", failure.text)
    return {local_path(found[1]): failure.reason} if failure and found else {}


def unnamed_among(failure: ReadFailure, context: SparkContext, uris: list[str]) -> dict[str, str]:
    """For a failure that names no file, as Spark 3.5's do for one that breaks off midway."""
    if named_by(failure) or not uris:
        return {}
    paths = (re.sub(r"[][{}*?]", r"\\\g<0>", unquote(uri)).replace(",", r"{\,}") for uri in uris)
    text = context.textFile(",".join(paths))
    return unreadable_text(text, jvm.splits(text))


def drifted(table: DataFrame, kind: str, named: str) -> list[str]:
    """The files whose types are the rarer ones.

    Spark takes the schema from one file. If that is the odd one, it names one of the others.
    """
    uris = sorted(table.inputFiles())
    read, expected = table.sparkSession.read.format(kind), dict(table.dtypes)
    fitting, others = list[str](), list[str]()
    for uri in dict.fromkeys([named, *uris[:: -(-len(uris) // _COMPARED_FILES)]]):
        with suppress(*SPARK_ERRORS):
            path = re.sub(r"[][{}*?]", r"\\\g<0>", unquote(uri))
            fits = all(expected.get(name, own) == own for name, own in read.load(path).dtypes)
            (fitting if fits else others).append(uri)
    return fitting if 0 < len(fitting) < len(others) else [named]


def unreadable_text(text_file: RDD[Any], splits: Sequence[jvm.Split]) -> dict[str, str]:
    """Why each such file cannot be read. `textFile` names none, so they are found by halving."""

    def among(uris: list[str]) -> Iterator[tuple[str, str]]:
        chosen = set(uris)
        try:
            jvm.read_through(text_file, [n for n, s in enumerate(splits) if s.uri in chosen])
            return
        except SPARK_ERRORS as error:
            if (failure := read_failure(error)) is None:
                raise
        if len(uris) == 1:
            yield file_name(uris[0]), failure.reason
        else:
            yield from among(uris[: len(uris) // 2])
            yield from among(uris[len(uris) // 2 :])

    return dict(islice(among(sorted({split.uri for split in splits})), _MOST_FILES))
