"""Steps that share a process, and with it their Spark."""

import pytest
from project_copy import ROOT

from harness.config import load_config
from harness.design import StudyDesign
from harness.launch import SharedProcess, launch

STEP = """
import json, os, sys
exec(json.loads(sys.argv[1])["code"])
"""
ON_SPARK = """
from harness.clusters import connect
with connect("local[1]", {}) as spark:
    context = spark.sparkContext
    print(context._gateway.proc.pid, context.applicationId, context.getConf().get("spark.mine"))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs code as a step of one shared process, and gives the step's log."""
    (tmp_path / "step.py").write_text(STEP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(ROOT)
    shared = SharedProcess()

    def step(code):
        launch("step", tmp_path / "log", shared, code=code)
        return (tmp_path / "log").read_text()

    yield step
    shared.close()


def test_steps_share_a_process_until_one_fails(run, tmp_path):
    first = run("print(os.getpid(), end='')")
    assert run("print(os.getpid(), end='')") == first
    with pytest.raises(RuntimeError, match="step ended with status 1; see "):
        run("1 / 0")
    assert "ZeroDivisionError" in (tmp_path / "log").read_text()
    assert run("print(os.getpid(), end='')") != first
    with pytest.raises(RuntimeError, match="status 7"):
        run("os._exit(7)")
    assert run("print('well')") == "well\n"


@pytest.mark.spark
def test_steps_share_a_jvm_but_no_settings(run):
    codes = ON_SPARK.replace("{}", "{'spark.mine': 'set'}"), ON_SPARK, ON_SPARK
    first, second, third = (run(code).splitlines()[-1].split() for code in codes)
    assert first[0] == second[0]
    assert (first[2], second[2]) == ("set", "None")
    assert second == third


def test_only_the_smoke_size_shares_and_only_where_the_driver_is_the_same():
    own = {"master": "local[2]", "spark": {"spark.driver.memory": "1g"}}
    clusters = {"small": own, "lab": {"master": "spark://lab:7077"}}

    def sharing(size):
        config = load_config({"size": size, "clusters": clusters})
        design = StudyDesign(config)
        return {n for n in config["clusters"] if design.can_share_session(design.cluster(n))}

    assert sharing("smoke") == {"local", "single", "standalone"}
    assert sharing("standard") == sharing("paper") == set()
