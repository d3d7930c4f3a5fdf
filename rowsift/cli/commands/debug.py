"""`rowsift debug`."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pyspark.sql import SparkSession

import rowsift
from rowsift.cli import arguments
from rowsift.cli.jobfile import JobFile
from rowsift.cli.spark import in_dry_run
from rowsift.cli.targets import check_targets
from rowsift.core import patience
from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import UsageError
from rowsift.core.report import Report
from rowsift.debugger.methods import discover, malformed
from rowsift.debugger.request import DebugRequest
from rowsift.dryrun.run import current
from rowsift.inputs.opening import check_before_spark
from rowsift.render import files, terminal

SUMMARY = "find the input records that make a job crash or give a wrong output"

_EXIT_STATUS = {"found": 0, "no_fault": 1}
_NO_SURE_ANSWER = 3
_LOADING_SECONDS = 2


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_job(parser, sql=True, tables=True)
    configure_search(parser)


def configure_search(parser: argparse.ArgumentParser) -> None:
    """All options but those that name the job."""
    parser.epilog = (
        "exit status: 0 cause found, 1 nothing fails, 2 bad usage or input, 3 no sure answer"
    )
    failure = parser.add_argument_group("the failure (a crash needs none of these)")
    add = failure.add_mutually_exclusive_group().add_argument
    add("--faulty", metavar="EXPR", help="true of a wrong output: SQL, or Python over `out`")
    add("--expect", metavar="EXPR", help="SQL that is true of a row that is missing")
    add("--minimum", action="store_true", help="the least value is wrong")
    add("--maximum", action="store_true", help="the greatest value is wrong")
    add("--deviations", type=float, metavar="K", help="values K deviations from the median are")
    add("--missing", action="store_true", help="NaN and null are wrong")
    add("--duplicates", action="store_true", help="outputs that share a key are wrong")
    add = failure.add_argument
    add("--value", metavar="EXPR", help="what those five test (default: the last column or field)")
    text = "how an output's key is made: columns, or Python over `out`"
    add("--key-by", dest="key", metavar="EXPR", help=text)
    # Elsewhere --key is one key's value. It stays valid here for the scripts that use it.
    add("--key", help=argparse.SUPPRESS)

    add = parser.add_argument_group("the search").add_argument
    add("--all", action="store_true", help="go on until the job passes without the culprits")
    add(
        "--timeout",
        type=arguments.positive,
        metavar="SECONDS",
        help="then report the best so far",
    )
    text = f"suspect a call of hanging after this long (default: {patience.DEFAULT_SECONDS:g})"
    add("--hang-after", type=arguments.positive, metavar="SECONDS", help=text)
    methods = [name for name, method in discover().items() if not method.only_traces]
    add("--method", type=_unless_malformed, choices=methods, default="rowsift")
    add("--budget", type=float, metavar="FRACTION", help="how much a sampling method may read")
    add("--seed", type=int, default=0, help="of a sampling method's order (default: 0)")
    arguments.add_dry_run(parser)
    arguments.add_cluster(parser, remote=True)

    add = parser.add_argument_group("what to write").add_argument
    add("--json", type=Path, metavar="PATH", help="the report")
    add("--html", type=Path, metavar="FILE", help="the report as one self-contained page")
    add("--out", type=Path, metavar="DIR", help="the minimal input, and a test that fails on it")
    add("--quarantine", type=Path, metavar="FILE", help="the culprits, and a filter beside them")


def _unless_malformed(method: str) -> str:
    if problem := malformed().get(method):
        raise argparse.ArgumentTypeError(problem)
    return method


def run(options: argparse.Namespace) -> int:
    inputs, request = arguments.inputs(options, may_be_none=True), request_of(options)
    job = arguments.job(options)
    check_before_spark(job, inputs)
    check_targets(inputs.values(), options.json, options.html, options.out, options.quarantine)

    def debug(spark: SparkSession) -> Report:
        if (left := request.time_left) is not None:
            current().stop_after(max(left, _LOADING_SECONDS))
        loaded = job.load() if isinstance(job, JobFile) else job
        return replace(request, progress=watcher).report_on(spark, current(), loaded, inputs)

    with terminal.watching() as watcher:
        report = in_dry_run(options, job, debug)
    return deliver(report, options, job)


def request_of(options: argparse.Namespace) -> DebugRequest:
    """Its time-out counts from now, so starting Spark and loading the job's file count too."""
    if options.expect is not None and (options.out or options.quarantine):
        raise UsageError(
            "leaving records out brings no row back: --expect takes no --out or --quarantine"
        )
    return DebugRequest.checked(
        _oracle(options),
        expect=options.expect,
        key=options.key,
        method=options.method,
        until_clean=options.all,
        timeout=options.timeout,
        hang_after=options.hang_after,
        budget=options.budget,
        seed=options.seed,
    )


def deliver(
    report: Report,
    options: argparse.Namespace,
    job: JobFile | str,
    write_job: Callable[[Path], list[Path]] = lambda _: [],
) -> int:
    """Write the files that were asked for, show the report, and give the exit status.

    `write_job` is for a job that has no file until `--out` puts one into its folder.
    """
    written: list[Path] = []
    try:
        if options.json:
            written += files.write_json(report.to_json(), options.json)
        if options.html:
            written += files.write_page(report, options.html)
        if options.out:
            reproduction = files.write_reproduction(report, job, options.allow, options.out)
            written += reproduction and reproduction + write_job(options.out)
            if not reproduction:
                report.notes.append(f"There is no small failing input to write to {options.out}.")
        if options.quarantine:
            written += files.write_quarantine(report, options.quarantine)
    finally:
        has_oracle = _oracle(options) is not None or options.expect is not None
        terminal.show(report, written, has_oracle)
    return _EXIT_STATUS.get(report.status, _NO_SURE_ANSWER)


def _oracle(options: argparse.Namespace) -> BuiltinOracle | str | None:
    if options.deviations is not None:
        return rowsift.deviations(options.deviations, options.value)
    if options.duplicates:
        return rowsift.duplicates(options.value)
    for builtin in (rowsift.minimum, rowsift.maximum, rowsift.missing):
        if getattr(options, builtin.__name__):
            return builtin(options.value)
    if options.value is not None:
        raise UsageError("--value needs one of the ready oracles, such as --maximum")
    faulty: str | None = options.faulty
    return faulty
