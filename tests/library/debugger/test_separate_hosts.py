"""A cluster whose master, workers and driver each have a network of their own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rowsift

# The driver's namespaces hold all the others, so the machine's own network is never touched. Every
# process in them ends with the driver.
ISOLATED = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
TRIAL = "mount -t tmpfs none /run && ip netns add host && ip link add switch type bridge"


@pytest.fixture
def isolated():
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("network namespaces need Linux, with unshare and ip")
    command = ISOLATED + ["--map-root-user"] * (os.geteuid() != 0)
    trial = subprocess.run([*command, "sh", "-c", TRIAL], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"this machine allows no network namespaces: {trial.stderr.strip()}")
    return command


@pytest.mark.spark
def test_workers_on_other_hosts_need_no_rowsift(isolated, write, tmp_path):
    rows = [f"k{n % 4},{n % 9}" for n in range(4000)]
    rows[3001] = "k1,-99999999"
    write("shared/lines.txt", rows)
    write("shared/table.csv", ["shop,n", *rows])
    precious = write("shared/precious.txt", "precious")

    run = subprocess.run(
        [*isolated, sys.executable, Path(__file__).with_name("separate_hosts.py")],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(rowsift.__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr[-5000:]
    seen = json.loads(run.stdout.splitlines()[-1])
    assert len({*seen["networks"], *(network for network, _, _ in seen["workers"])}) == 4
    assert [sees for _, *sees in seen["workers"]] == [[False, False]] * 2
    for kind, line in (("rdd", 3002), ("sql", 3003)):
        assert seen[kind]["culprits"] == [line], seen[kind]["text"]
        assert seen[kind]["traced"] < len(rows)
    assert precious.read_text() == "precious"
