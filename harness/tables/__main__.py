"""Write one table: python -m harness.tables paper debugging.csv --to paper.md paper.tex"""

from collections.abc import Sequence

from harness import catalog
from harness.tables.command import present
from harness.tables.table import ResultTable


def main(argv: Sequence[str] | None = None) -> None:
    suffixes = [".csv", ".md", ".tex", ".html"]
    present("harness.tables", catalog.outputs("tables"), ResultTable.write, suffixes, argv)


if __name__ == "__main__":
    main()
