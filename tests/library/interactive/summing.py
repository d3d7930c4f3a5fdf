"""The job that most of these tests debug."""

from operator import add


def pair(line):
    key, value = line.split(",")
    return key, int(value)


def sums(lines):
    return lines.map(pair).reduceByKey(add)
