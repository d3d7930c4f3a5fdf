import dataclasses
import pickle
import subprocess
import sys

from pyspark import cloudpickle

from rowsift.core.failures import ObservedCrash
from rowsift.inputs.opening import travel_by_value

WORKER = """
import pickle, sys
from pyspark import cloudpickle
cloudpickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)
"""


def test_a_dataclass_that_comes_back_from_a_worker_leaves_ours_as_it_was():
    travel_by_value()
    crash, fields = ObservedCrash(("crash",), "a"), dataclasses.fields(ObservedCrash)
    back = subprocess.check_output([sys.executable, "-c", WORKER], input=cloudpickle.dumps(crash))
    assert pickle.loads(back) == crash
    assert [f.name for f in dataclasses.fields(ObservedCrash)] == [f.name for f in fields]
    assert dataclasses.replace(crash, summary="b").summary == "b"
