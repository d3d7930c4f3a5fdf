"""The debugging methods: short compositions of capture, tracing, probing and reducing."""

from collections.abc import Callable

from rowsift.debugger.methods.baselines import bigsift, dd, dd_fast, titian
from rowsift.debugger.methods.inquiry import Inquiry
from rowsift.debugger.methods.sampled import bigsift_sampled, rowsift_approx
from rowsift.debugger.methods.sift import rowsift

METHODS: dict[str, Callable[[Inquiry], None]] = {
    "dd": dd,
    "dd-fast": dd_fast,
    "titian": titian,
    "bigsift": bigsift,
    "rowsift": rowsift,
    "bigsift-sampled": bigsift_sampled,
    "rowsift-approx": rowsift_approx,
}

SAMPLING = ("bigsift-sampled", "rowsift-approx")
"""The methods that stop before they have run the job on all of its input."""

SWITCHES: dict[str, tuple[str, ...]] = {
    "bigsift": ("pushdown", "ordering", "memo", "in_process"),
    "rowsift": (
        "block_lineage",
        "direct_reads",
        "narrowing",
        "ranking",
        "bisection",
        "memo",
        "in_process",
    ),
}
"""The optimisations that each method can be run without."""
