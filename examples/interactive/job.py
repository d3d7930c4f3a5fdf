"""Revenue by country, the largest first."""

from operator import add


def order(line):
    customer, amount = line.split(",")
    return customer, int(amount)


def customer(line):
    name, country = line.split(",")
    return name, country


def by_country(joined):
    _, (amount, country) = joined
    return country, amount


def job(orders, customers):
    joined = orders.map(order).join(customers.map(customer))
    totals = joined.map(by_country).reduceByKey(add)
    return totals.sortBy(lambda total: total[1], ascending=False)
