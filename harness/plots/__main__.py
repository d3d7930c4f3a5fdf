"""Write one figure: python -m harness.plots clusters clusters.csv --to clusters.pdf"""

from collections.abc import Sequence

import matplotlib as mpl

from harness import catalog
from harness.plots import style
from harness.tables.command import present


def main(argv: Sequence[str] | None = None) -> None:
    with mpl.rc_context():
        style.apply()
        present("harness.plots", catalog.outputs("figures"), style.save, [".pdf", ".png"], argv)


if __name__ == "__main__":
    main()
