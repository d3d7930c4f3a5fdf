"""The options that several commands share, checked before Spark starts."""

import argparse
import os
import re
from contextlib import suppress
from pathlib import Path
from threading import TIMEOUT_MAX

import rowsift
from rowsift.cli.jobfile import JobFile
from rowsift.core.errors import UsageError
from rowsift.dryrun.refusal import KINDS
from rowsift.inputs.spec import Lines, Table

_SITE_SETTINGS = ("HADOOP_CONF_DIR", "SPARK_CONF_DIR", "SPARK_HOME", "YARN_CONF_DIR")


def add_job(parser: argparse.ArgumentParser, sql: bool = False, tables: bool = False) -> None:
    add = parser.add_argument_group("the job").add_argument
    text = "FUNCTION defaults to job"
    add("job", nargs="?" if sql else None, metavar="JOB.py[:FUNCTION]", help=text)
    if sql:
        add("--sql", metavar="QUERY", help="a query over the tables, in place of JOB.py")
    kinds = [("--lines", "NAME=PATH", "an input that the job gets as an RDD of lines")]
    if tables:
        kinds += [
            ("--table", "NAME=PATH", "an input that the job gets as a DataFrame"),
            ("--option", "NAME.KEY=VALUE", "a reader option for a table"),
        ]
    for option, shape, text in kinds:
        add(option, action="append", default=[], type=pair, metavar=shape, help=text)
    parser.set_defaults(sql=None, table=[], option=[])


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    text = "The job changes nothing: its writes go to an overlay, and other effects are refused."
    parser.add_argument_group("the dry run", text).add_argument(
        "--allow",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help=f"let one kind of effect happen, each time that the job is run: {', '.join(KINDS)}",
    )


def add_cluster(parser: argparse.ArgumentParser, remote: bool = False) -> None:
    add = parser.add_argument_group("the cluster").add_argument
    add("--master", default="local[*]", metavar="URL", help="Spark's master (default: local[*])")
    if remote:
        add("--remote", metavar="URL", help="a Spark Connect server, in place of --master")
    add("--conf", action="append", default=[], type=pair, metavar="KEY=VALUE", help="for Spark")


def job(options: argparse.Namespace) -> JobFile | str:
    if (options.job is None) == (options.sql is None):
        raise UsageError("give either JOB.py or --sql")
    return str(options.sql) if options.job is None else JobFile.named(options.job)


def inputs(options: argparse.Namespace, may_be_none: bool = False) -> dict[str, Lines | Table]:
    """`may_be_none`: a query may read the catalog's tables alone."""
    names = [name for name, _ in options.lines + options.table]
    if not names and not (may_be_none and options.sql):
        raise UsageError("give at least one input, such as --lines NAME=PATH")
    for name in names:
        if not name.isidentifier():
            raise UsageError(f"an input's name is made of letters, digits and _, unlike {name!r}")
        if names.count(name) > 1:
            raise UsageError(f"two inputs are named {name}")
    for name, path in options.lines + options.table:
        if not path:
            raise UsageError(f"input {name} lacks a path")
        if _is_plain_local(path, options) and not Path(_expanded(path)).exists():
            raise UsageError(f"input {name} cannot be read: there is no {path}")
    readers: dict[str, dict[str, str]] = {name: {} for name, _ in options.table}
    for setting, value in options.option:
        name, _, key = setting.partition(".")
        if name not in readers or not key:
            raise UsageError(f"--option {setting} does not begin with a table's name and a dot")
        readers[name][key] = value
    return {name: rowsift.lines(_expanded(path)) for name, path in options.lines} | {
        name: rowsift.table(_expanded(path), **readers[name]) for name, path in options.table
    }


def _is_plain_local(path: str, options: argparse.Namespace) -> bool:
    """False for a URI, a glob or a list, and wherever Hadoop may have another file system."""
    has_hadoop = any(key.startswith("spark.hadoop.fs.") for key, _ in getattr(options, "conf", ()))
    has_hadoop |= any(name in os.environ for name in _SITE_SETTINGS)
    has_hadoop |= bool(getattr(options, "remote", None) or os.environ.get("SPARK_REMOTE"))
    return not has_hadoop and not re.search(r"[][{}*?,:\\]", path)


def _expanded(path: str) -> str:
    """Not every shell expands a ~ that follows NAME=."""
    return str(Path.home()) + path[1:] if path.startswith("~/") else path


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} lacks a name and = before its value")
    return name, value


def positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < TIMEOUT_MAX:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a positive number")
