"""Four jobs over a log of sales, whose lines are day,store,product,cents."""

from operator import add

from rowsift.optimize import Job, Workflow


def parsed(sales):
    fields = sales.map(lambda line: line.split(","))
    return fields.map(lambda f: (int(f[0]), f[1], f[2], int(f[3])))


def daily(parsed):
    return parsed.map(lambda sale: ((sale[1], sale[0]), sale[3])).reduceByKey(add)


def best_day(daily):
    return daily.map(lambda total: (total[0][0], (total[1], total[0][1]))).reduceByKey(max)


def by_product(parsed):
    return parsed.map(lambda sale: (sale[2], sale[3])).reduceByKey(add)


def workflow():
    return Workflow(
        [
            parsed,
            Job(daily, key=("store", "day")),
            Job(best_day, key="store"),
            Job(by_product, key="product"),
        ]
    )
