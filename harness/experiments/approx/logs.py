"""Log processing: the bytes served to people, by section of a site."""

import re
from operator import add

from pyspark import RDD

REQUEST = re.compile(r'\S+ \S+ \S+ \[[^]]+\] "\w+ /(\w+)\S* [^"]*" \d+ (\d+) "[^"]*" "([^"]*)"')
ROBOT = re.compile(r"bot\b|spider|crawl|slurp|^curl|^wget|^python", re.IGNORECASE)


def served(line: str) -> list[tuple[str, int]]:
    request = REQUEST.match(line)
    return [(request[1], int(request[2]))] if request and not ROBOT.search(request[3]) else []


def roughly_served(line: str) -> tuple[str, int]:
    fields = line.split(" ", 10)
    return fields[6].split("/")[1], int(fields[9])


def job(lines: RDD[str]) -> RDD[tuple[str, int]]:
    return lines.flatMap(served).reduceByKey(add)


def cheaper(lines: RDD[str]) -> RDD[tuple[str, int]]:
    return lines.filter(lambda line: "bot" not in line).map(roughly_served).reduceByKey(add)
