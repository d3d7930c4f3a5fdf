"""Add up the bytes served for each page."""

from operator import add


def parse(line):
    page, _status, size = line.split(",")
    return page, int(size)


def job(requests):
    return requests.map(parse).reduceByKey(add)
