"""Count users by the domain of their e-mail address."""

from pyspark.sql import functions as F


@F.udf("string", useArrow=False)
def domain(email):
    return email.split("@")[1]


def job(users):
    return users.groupBy(domain("email").alias("domain")).count()
