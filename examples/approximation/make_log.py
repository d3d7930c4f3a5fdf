"""Write 24 MB of requests to standard output: a section, a status and a size in bytes."""

from random import Random

random = Random(1)
sections = random.choices(["wiki", "images", "search", "admin"], [600, 300, 100, 0.01], k=1_600_000)
for section in sections:
    status = 404 if random.random() < 0.02 else 200
    print(f"{section} {status} {round(random.lognormvariate(8, 0.5))}")
