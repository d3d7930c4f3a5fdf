"""Each way to change something is kept in the overlay or refused, on the driver and in tasks."""

import pytest
from ways import IMPORTS, NATIVE, PYTHON_KEPT, PYTHON_REFUSED, SINCE, SPARK_KEPT, SPARK_REFUSED

import rowsift
from rowsift.dryrun import kernel
from rowsift.dryrun.run import dry_run

needs_kernel = pytest.mark.skipif(not kernel.denied_kinds(()), reason="there is no Landlock")
anywhere = pytest.mark.parametrize("in_task", [False, True], ids=["driver", "task"])


def where_spark_has(ways):
    return [pytest.param(w, marks=pytest.mark.since_spark(*SINCE.get(w, (3, 5)))) for w in ways]


def attempt(world, source, check="True", in_task=False):
    """Run the source as a job, or in one of its tasks, and give the value of `check` there."""
    home, port, spark, imports = world.home, world.port, world.spark, IMPORTS

    def act(**more):
        names = {"home": home, "port": port, "__name__": "job", **more}
        exec(imports, names)
        exec(compile(source, "job.py", "exec"), names)
        return eval(check, names)

    def job():
        if in_task:
            return spark.sparkContext.parallelize([0], 1).map(lambda _: act()).collect()[0]
        t = spark.sql("SELECT * FROM VALUES (7, 1), (8, 1) t(n, p)").coalesce(1)
        return act(spark=spark, sc=spark.sparkContext, t=t)

    return dry_run(spark, (), lambda dry: dry.result(job))


@anywhere
@pytest.mark.parametrize("way", PYTHON_KEPT)
def test_python_sees_its_own_changes(world, way, in_task):
    assert attempt(world, *PYTHON_KEPT[way], in_task) is True


@pytest.mark.parametrize("way", where_spark_has(SPARK_KEPT))
def test_spark_sees_its_own_changes(world, way):
    assert attempt(world, *SPARK_KEPT[way]) is True


@pytest.mark.parametrize("way", ["insert", "under a view", "write to", "INSERT a partition"])
def test_a_table_that_spark_has_resolved_before_is_not_written(world, way):
    assert world.spark.table("shop.sales").count() == 3
    assert attempt(world, *SPARK_KEPT[way]) is True


@anywhere
@pytest.mark.parametrize("way", PYTHON_REFUSED)
def test_python_is_refused_with_its_line_and_the_way_forward(world, way, in_task):
    source, kind = PYTHON_REFUSED[way]
    with pytest.raises(rowsift.UsageError, match=rf" at job\.py:1\b.* --allow {kind} "):
        attempt(world, source, in_task=in_task)


@needs_kernel
@anywhere
@pytest.mark.parametrize("way", NATIVE)
def test_native_code_is_refused(world, way, in_task):
    with pytest.raises(rowsift.UsageError, match=r"native code .* at job\.py:\d.* --allow files "):
        attempt(world, NATIVE[way], in_task=in_task)


@pytest.mark.parametrize("way", where_spark_has(SPARK_REFUSED))
def test_spark_is_refused(world, way):
    source, kind = SPARK_REFUSED[way]
    with pytest.raises(rowsift.UsageError, match="A dry run cannot") as refusal:
        attempt(world, source)
    assert (
        (f"--allow {kind} " in str(refusal.value)) if kind else "--allow" not in str(refusal.value)
    )
    assert way == "pipe" or " at job.py:" in str(refusal.value)
