"""The command line of `rowsift debug`, checked before Spark starts."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import TIMEOUT_MAX
from typing import NoReturn

import rowsift
from rowsift.errors import UsageError
from rowsift.inputs.spec import Lines, Table
from rowsift.methods import METHODS
from rowsift.oracles.ready import Ready

_EXIT_STATUSES = (
    "exit status: 0 cause found, 1 nothing fails, 2 bad usage or input, 3 no sure answer"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="rowsift", description=rowsift.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "find the input records that make a job crash or give a wrong output"
    debug = commands.add_parser("debug", help=summary, description=summary, epilog=_EXIT_STATUSES)

    add = debug.add_argument_group("the job").add_argument
    add("job", nargs="?", metavar="JOB.py[:FUNCTION]", help="FUNCTION defaults to job")
    add("--sql", metavar="QUERY", help="a query over the tables, in place of JOB.py")
    for option, shape, text in (
        ("--lines", "NAME=PATH", "an input that the job gets as an RDD of lines"),
        ("--table", "NAME=PATH", "an input that the job gets as a DataFrame"),
        ("--option", "NAME.KEY=VALUE", "a reader option for a table"),
    ):
        add(option, action="append", default=[], type=_pair, metavar=shape, help=text)

    failure = debug.add_argument_group("the failure (a crash needs none of these)")
    add = failure.add_mutually_exclusive_group().add_argument
    add("--faulty", metavar="EXPR", help="true of a wrong output: SQL, or Python over `out`")
    add("--minimum", action="store_true", help="the least value is wrong")
    add("--maximum", action="store_true", help="the greatest value is wrong")
    add("--deviations", type=float, metavar="K", help="values K deviations from the median are")
    add("--missing", action="store_true", help="NaN and null are wrong")
    add("--duplicates", action="store_true", help="outputs that share a key are wrong")
    add = failure.add_argument
    add("--value", metavar="EXPR", help="what those five test (default: the last column or field)")
    add("--key", help="what names an output: columns, or Python over `out`")

    add = debug.add_argument_group("the search").add_argument
    add("--all", action="store_true", help="go on until the job passes without the culprits")
    add("--timeout", type=_positive, metavar="SECONDS", help="then report the best set so far")
    add("--method", choices=[name for name in METHODS if name != "titian"], default="rowsift")
    add("--master", default="local[*]", metavar="URL", help="Spark's master (default: local[*])")
    add("--conf", action="append", default=[], type=_pair, metavar="KEY=VALUE", help="for Spark")

    add = debug.add_argument_group("what to write").add_argument
    add("--json", type=Path, metavar="PATH", help="the report")
    add("--out", type=Path, metavar="DIR", help="the minimal input, and a test that fails on it")
    add("--quarantine", type=Path, metavar="FILE", help="the culprits, and a filter beside them")

    options = parser.parse_args(arguments)
    if (options.job is None) == (options.sql is None):
        debug.error("give either JOB.py or --sql")
    if not options.lines and not options.table:
        debug.error("give at least one input, with --lines or --table")
    return options


def inputs(options: argparse.Namespace) -> dict[str, Lines | Table]:
    names = [name for name, _ in options.lines + options.table]
    for name in names:
        if not name.isidentifier():
            raise UsageError(f"an input's name is made of letters, digits and _, unlike {name!r}")
        if names.count(name) > 1:
            raise UsageError(f"two inputs are named {name}")
    for name, path in options.lines + options.table:
        if not path:
            raise UsageError(f"input {name} lacks a path")
    readers: dict[str, dict[str, str]] = {name: {} for name, _ in options.table}
    for setting, value in options.option:
        name, _, key = setting.partition(".")
        if name not in readers or not key:
            raise UsageError(f"--option {setting} does not begin with a table's name and a dot")
        readers[name][key] = value
    return {name: rowsift.lines(_expanded(path)) for name, path in options.lines} | {
        name: rowsift.table(_expanded(path), **readers[name]) for name, path in options.table
    }


def oracle(options: argparse.Namespace) -> Ready | str | None:
    if options.deviations is not None:
        return rowsift.deviations(options.deviations, options.value)
    if options.duplicates:
        return rowsift.duplicates(options.value or options.key)
    for ready in (rowsift.minimum, rowsift.maximum, rowsift.missing):
        if getattr(options, ready.__name__):
            return ready(options.value)
    if options.value is not None:
        raise UsageError("--value needs one of the ready oracles, such as --maximum")
    faulty: str | None = options.faulty
    return faulty


def _expanded(path: str) -> str:
    """Not every shell expands a ~ that follows NAME=."""
    return str(Path.home()) + path[1:] if path.startswith("~/") else path


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} lacks a name and = before its value")
    return name, value


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < TIMEOUT_MAX:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a positive number")
