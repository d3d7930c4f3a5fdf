"""`rowsift reproduce`."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from rowsift.cli import study
from rowsift.cli.commands.init import write_workflow
from rowsift.core.errors import UsageError

SUMMARY = "run the study in this folder, after writing its workflow here if there is none"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", nargs="*", metavar="EXPERIMENT", help="such as debugging (default: all)")
    add("--size", help="smoke, quick, standard (the default) or paper")
    add("--cores", default="all", metavar="N", help="for Snakemake (default: all)")
    add("--configfile", metavar="FILE", help="YAML settings that override the workflow's")
    add("--dry-run", action="store_true", help="list the steps, and run none")


def run(options: argparse.Namespace) -> NoReturn:
    if not find_spec("snakemake"):
        raise UsageError("the study needs more packages: install rowsift with its extra, [harness]")
    if not study.is_in(Path()):
        write_workflow(Path())
    # With threads, Snakemake does not start a copy of itself for each rule. The default scheduler
    # starts a solver each time that a job ends.
    flags = ["--rerun-incomplete", "--force-use-threads", "--scheduler", "greedy"]
    flags += ["--cores", options.cores, "--quiet", "rules", *["--dry-run"] * options.dry_run]
    flags += ["--configfile", options.configfile] if options.configfile else []
    flags += ["--config", f"size={options.size}"] if options.size else []
    command = [*flags, "--", *options.targets]
    # In our place, so that signals reach Snakemake, which then stops its jobs in order.
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *command])
