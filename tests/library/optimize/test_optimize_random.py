"""Whatever valid rewrites and settings a plan has, it gives what the jobs as written give."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from operator import add
from random import Random

import pytest

from harness.experiments.workflows.plain import as_written
from rowsift import UsageError
from rowsift.optimize import Job, Workflow, optimize, rewrites, rrs
from rowsift.optimize.layout import InvalidPlan, Layout
from rowsift.optimize.plans import Settings
from rowsift.optimize.sampling import KeyCurve
from rowsift.rdd import local
from rowsift.rdd.plan import record

FIELDS = "a", "b", "c"


def random_job(random, name, datasets):
    """Every data set holds lists [a, b, c, value]. A grouping sets the other fields to 0."""
    kind = random.choice(["map", "union", "sum", "sum", "group", "join", "filtered"])
    positions = sorted(random.sample(range(3), random.randint(1, 2)))
    if random.random() < 0.7:
        positions = sorted({0, *positions})
    low = random.randrange(6)

    def pair(row):
        key = tuple(row[n] for n in positions)
        return key if len(key) > 1 else key[0], row.pop()

    def row(pair):
        key = dict(zip(positions, pair[0] if len(positions) > 1 else [pair[0]], strict=True))
        return [*(key.get(n, 0) for n in range(3)), pair[1]]

    def bump(row):
        row[3] += low
        return row

    def filtered(x):
        return x.filter(lambda r: low <= r[0] <= low + 2).map(pair).reduceByKey(add).map(row)

    function = {
        "map": lambda x: x.map(bump),
        "union": lambda x, y: x.map(bump).union(y),
        "sum": lambda x: x.map(pair).reduceByKey(add).map(row),
        "group": lambda x: x.map(pair).groupByKey().mapValues(lambda v: max(v) + len(v)).map(row),
        "join": lambda x, y: (
            x.map(pair).cogroup(y.map(pair)).mapValues(lambda v: sum(v[0]) - len(v[1])).map(row)
        ),
        "filtered": filtered,
    }[kind]
    reads = {own: random.choice(datasets[-3:]) for own in "xy"[: 1 + (kind in ("union", "join"))]}
    annotated = kind not in ("map", "union") and random.random() < 0.9
    key = [FIELDS[n] for n in positions] if annotated else ()
    keeps = {"a": (low, low + 2)} if kind == "filtered" else None
    return Job(function, name, reads=reads, key=key, keeps=keeps)


def random_workflow(random):
    jobs, datasets = [], ["left", "right"]
    for number in range(random.randint(4, 7)):
        jobs.append(random_job(random, f"job{number}", datasets))
        datasets.append(jobs[-1].name)
    workflow = Workflow(jobs, [*datasets[-2:], random.choice(datasets[2:])])
    rows = [[random.randrange(8) for _ in range(4)] for _ in range(200)]
    return workflow, {name: random.sample(rows, 120) for name in workflow.inputs}


def randomly_rewritten(chosen, random):
    plan = chosen.before
    for _ in range(random.randint(4, 14)):
        names = plan.graph.jobs
        ranged = rewrites.partition_function(Layout(plan), names, chosen.profile, 1)
        options = [*ranged, *rewrites.intra_job(plan, names)] * 4 + [
            *rewrites.packings(plan, names)
        ]
        with suppress(InvalidPlan, IndexError):
            plan = random.choice(options).layout().plan
    settings = {
        n: Settings(random.randint(1, 3), random.random() < 0.5, 16, random.random() < 0.5)
        for n in range(len(plan.graph.operators))
    }
    return replace(plan, settings=settings)


def collected(context, results):
    tagged = [rdd.map(lambda row, name=name: (name, *row)) for name, rdd in results.items()]
    return Counter(context.union(tagged).collect())


def job_by_job(workflow, inputs):
    data = dict(inputs)
    for job in workflow.jobs:
        given = dict(enumerate(data[name] for name in job.reads.values()))
        data[job.name] = list(local.run(record(job.function, list(job.reads)), given))
    return Counter((name, *row) for name in workflow.results for row in data[name])


@pytest.mark.parametrize("seed", range(14))
def test_random_workflows_keep_their_output(spark, tmp_path, seed):
    random, context = Random(seed), spark.sparkContext
    workflow, rows = random_workflow(random)
    inputs = {name: context.parallelize(own, 1) for name, own in rows.items()}
    expected = job_by_job(workflow, rows)
    if not seed:  # Writing every data set is slow, so one seed ties the quick reference to it.
        as_written(workflow, inputs, str(tmp_path))
        written = {name: context.pickleFile(str(tmp_path / name), 1) for name in workflow.results}
        assert collected(context, written) == expected
    chosen = optimize(workflow, inputs, spark=spark, seed=seed)
    assert chosen.predict() <= chosen.predict(chosen.before)
    for plan in (chosen.plan, randomly_rewritten(chosen, random)):
        chosen.plan = plan
        with chosen.run() as results:
            assert collected(context, results) == expected


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Workflow([Job(lambda b: b, "a"), Job(lambda a: a, "b")]), "form a cycle"),
        (lambda: Workflow([Job(lambda x: x, "a"), Job(lambda x: x, "a")]), "two jobs are named a"),
        (lambda: Workflow([Job(lambda x: x, "a")], ["b"]), "no job makes the result b"),
        (lambda: Workflow([]), "at least one job"),
        (lambda: Workflow([lambda x: x]), "needs a name"),
        (lambda: Job(lambda x: x, "a", reads={"y": "x"}), "does not fit"),
        (lambda: Job(lambda x: x, "a", key=("k", "k")), "distinct names"),
        (lambda: Job(lambda x: x, "a", keeps={"k": (2, 1)}), "must keep k within"),
        (lambda: optimize(Workflow([Job(lambda x: x, "a")]), {"y": 0}), "reads x, which is no"),
    ],
)
def test_a_bad_workflow_is_refused_before_spark_starts(build, message):
    with pytest.raises(UsageError, match=message):
        build()


def test_random_search_nears_the_optimum_of_a_space_that_it_cannot_list():
    def distance(point):
        return sum(abs(x - 7) for x in point)

    assert distance(rrs.minimize(distance, [20] * 4, (0,) * 4, 400, Random(0))) <= 2
    assert rrs.minimize(lambda point: 1, [20] * 4, (3,) * 4, 50, Random(0)) == (3,) * 4


def test_key_counts_are_extrapolated_for_few_many_and_clustered_keys():
    random = Random(0)
    for distinct in (10, 20_000):
        curve = KeyCurve.of([[random.randrange(distinct) for _ in range(5000)]])
        assert curve.keys(1e6) == pytest.approx(distinct, rel=0.2)
    assert KeyCurve.of([[n // 10 for n in range(5000)]]).keys(1e6) == pytest.approx(1e5, rel=0.2)
