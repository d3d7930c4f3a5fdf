"""The command line that tables and figures share: a name, result files, and files to write."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from harness.catalog import TableOrFigure
from harness.tables.runs import Runs

T = TypeVar("T")


def present(
    module: str,
    outputs: Mapping[str, TableOrFigure],
    write: Callable[[T, Path], None],
    suffixes: Sequence[str],
    argv: Sequence[str] | None = None,
) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {module}")
    parser.add_argument("name", choices=outputs)
    parser.add_argument("results", type=Path, nargs="+", help="the CSV files to read")
    parser.add_argument("--to", type=Path, nargs="+", required=True, help=", ".join(suffixes))
    args = parser.parse_args(argv)

    output = outputs[args.name]
    if len(args.results) != (wanted := len(output.results)):
        parser.exit(2, f"{args.name} is made from {wanted} result file(s)\n")
    for path in args.to:
        if path.suffix not in suffixes:
            parser.exit(2, f"{path}: the name must end in one of {', '.join(suffixes)}\n")
    try:
        results = [Runs.read(path) for path in args.results]
    except (OSError, ValueError) as error:
        parser.exit(2, f"cannot read the results: {str(error).strip()}\n")
    try:
        built = output.builder()(*results)
    except KeyError as error:
        parser.exit(2, f"{args.name} needs {error}, which these results lack\n")
    for path in args.to:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(built, path)
