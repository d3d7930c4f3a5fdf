"""Write one table: python -m harness.tables paper debugging.csv --to paper.md paper.tex"""

from collections.abc import Callable, Sequence

from harness.tables import (
    approx,
    debugging,
    interactive,
    sampling,
    scorecard,
    sweeps,
    targets,
    tpch,
    tuning,
    workflows,
)
from harness.tables.command import present
from harness.tables.table import Table

TABLES: dict[str, Callable[..., Table]] = {
    "headline": debugging.headline,
    "paper": debugging.paper,
    "paper_speedups": debugging.paper_speedups,
    "overheads": debugging.overheads,
    "clusters": sweeps.clusters,
    "ablation": sweeps.ablation,
    "scaling": sweeps.scaling,
    "reducers": sweeps.reducers,
    "targets": targets.targets,
    "tpch": tpch.tpch,
    "scorecard": scorecard.scorecard,
    **sampling.TABLES,
    **approx.TABLES,
    **workflows.TABLES,
    **tuning.TABLES,
    **interactive.TABLES,
}


def main(argv: Sequence[str] | None = None) -> None:
    present("harness.tables", TABLES, Table.write, [".csv", ".md", ".tex", ".html"], argv)


if __name__ == "__main__":
    main()
