import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.spark
def test_faults_on_a_standalone_cluster():
    scenarios = Path(__file__).with_name("cluster_scenarios.py")
    command = [sys.executable, "-m", "pytest", "--quiet", "--tb=short", str(scenarios)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stdout
