"""Find the project's parts, and run Snakemake in a copy of it."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import catalog

ROOT = Path(__file__).resolve().parents[2]
RELEASE = Path(__file__).with_name("data") / "94af6eb"
"""Configurations and result files that the first release wrote."""
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


def copy_project(folder):
    for name in ("configs", "datagen", "harness", "rowsift", "subjects"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def snakemake(project, *arguments):
    return subprocess.run([*SNAKEMAKE, *arguments], cwd=project, capture_output=True, text=True)


def jobs_in(run):
    """(rule, its description) for each job of a dry run."""
    assert run.returncode == 0, run.stderr
    return re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", run.stdout, re.MULTILINE)


def planned(project, *arguments):
    return jobs_in(snakemake(project, "--dry-run", *arguments))


def count(jobs):
    return Counter(rule for rule, _ in jobs)


def builders(kind, experiment):
    outputs = catalog.outputs(kind).values()
    return {own.name: own.builder() for own in outputs if own.experiment == experiment}
