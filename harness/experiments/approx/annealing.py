"""Simulated annealing: the least cost of a data centre's site, over many short searches."""

import math
from random import Random

from pyspark import RDD

CITIES = ((120, 810), (640, 700), (880, 150), (300, 260))  # km
STEPS, FEWER_STEPS = 8, 2


def cost(x: float, y: float) -> float:
    """Distances to the clients, and a price of land and power that has many local minima."""
    land = 300 + 150 * math.sin(x / 23) * math.cos(y / 31)
    return land + sum(math.hypot(x - east, y - north) for east, north in CITIES)


def search(line: str, steps: int = STEPS) -> tuple[str, float]:
    seed, *start = map(int, line.split(",")[1:])
    random, (x, y) = Random(seed).random, (metres / 1000 for metres in start)
    best = current = cost(x, y)
    for step in range(steps):
        heat = 100 * (1 - step / steps)
        next_x, next_y = x + heat * (2 * random() - 1), y + heat * (2 * random() - 1)
        offer = cost(next_x, next_y)
        if offer < current or random() < math.exp((current - offer) / heat):
            x, y, current, best = next_x, next_y, offer, min(best, offer)
    return "cost", best


def job(lines: RDD[str]) -> RDD[tuple[str, float]]:
    return lines.map(search).reduceByKey(min)


def cheaper(lines: RDD[str]) -> RDD[tuple[str, float]]:
    return lines.map(lambda line: search(line, FEWER_STEPS)).reduceByKey(min)
