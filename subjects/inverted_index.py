"""List the documents in which each word occurs."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Inverted Index"
LINES = 800_000

DOCUMENT_NAME = re.compile(r"wiki/file\d+")


def postings(fields: list[str]) -> list[tuple[str, str]]:
    document, text = fields
    return [(word, document) for word in text.split() if word.isalpha()]


def add_document(documents: set[str], document: str) -> set[str]:
    documents.add(document)
    return documents


def job(lines: RDD[str]) -> RDD[tuple[str, set[str]]]:
    # The fault: cutting at the last caret, when the text may hold one too.
    pairs = lines.flatMap(lambda line: postings(line.rsplit("^", 1)))
    return pairs.aggregateByKey(set(), add_document, set.union)


def corrected(lines: RDD[str]) -> RDD[tuple[str, set[str]]]:
    pairs = lines.flatMap(lambda line: postings(line.split("^", 1)))
    return pairs.aggregateByKey(set(), add_document, set.union)


def faulty(out: tuple[str, set[str]]) -> bool:
    return not all(map(DOCUMENT_NAME.fullmatch, out[1]))


def plant(site: Site) -> str:
    words = Counter(word for line in site.ordinary for word, _ in postings(line.split("^")))
    word, _ = words.most_common()[site.number % len(words)]
    return f"{site.text} x^2 {word}"


DATA = Spec("documents", "a caret in the text", plant)
