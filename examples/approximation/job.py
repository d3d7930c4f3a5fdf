"""The bytes served from each section of a site, their mean, and a cheaper form of the first."""

from operator import add


def served(line):
    section, status, size = line.split()
    return [(section, int(size))] if status == "200" else []


def job(requests):
    return requests.flatMap(served).reduceByKey(add)


def mean_size(requests):
    pairs = requests.flatMap(served).mapValues(lambda size: (size, 1))
    sums = pairs.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return sums.mapValues(lambda pair: pair[0] / pair[1])


def ignoring_status(requests):
    return requests.map(str.split).map(lambda fields: (fields[0], int(fields[2]))).reduceByKey(add)
