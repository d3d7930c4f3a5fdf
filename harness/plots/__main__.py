"""Write one figure: python -m harness.plots clusters clusters.csv --to clusters.pdf"""

from collections.abc import Callable, Sequence

import matplotlib as mpl
from matplotlib.figure import Figure

from harness.plots import (
    approx,
    debugging,
    interactive,
    reducers,
    sampling,
    style,
    sweeps,
    tpch,
    tuning,
    workflows,
)
from harness.tables.command import present

FIGURES: dict[str, Callable[..., Figure]] = {
    "debugging_time": debugging.debugging_time,
    "candidates": debugging.candidates,
    "answer_size": debugging.answer_size,
    "clusters": sweeps.clusters,
    "ablation": sweeps.ablation,
    "scaling": sweeps.scaling,
    "reducers": reducers.reducers,
    "tpch": tpch.tpch,
    **sampling.FIGURES,
    **approx.FIGURES,
    **workflows.FIGURES,
    **tuning.FIGURES,
    **interactive.FIGURES,
}


def main(argv: Sequence[str] | None = None) -> None:
    with mpl.rc_context():
        style.apply()
        present("harness.plots", FIGURES, style.save, [".pdf", ".png"], argv)


if __name__ == "__main__":
    main()
