"""The figures of the headline experiment."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.methods import ROLES
from harness.plots.marks import groups
from harness.plots.style import legend, log_scale, look, page, panels
from harness.tables.runs import Runs, title


def debugging_time(runs: Runs) -> Figure:
    """Time to the first confirmed cause, without and with the first run of the job, beside the
    plain job: median and range over repeats."""
    runs = runs.headline()
    subjects = runs.distinct("subject")
    own = [runs.where(subject=subject) for subject in subjects]
    figure = page(4.6)
    labels = {"debug_s": "Debug time only (s)", "total_s": "With the first run (s)"}
    grid = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    for axes, (column, label) in zip(grid, labels.items(), strict=True):
        series = {method: [its.of(method, column) for its in own] for method in runs.debuggers()}
        jobs = [its.job() for its in own]
        groups(axes, list(map(title, subjects)), {"original": jobs} | series)
        axes.set_ylabel(label)
    figure.align_ylabels()
    legend(figure)
    return figure


def answer_size(runs: Runs) -> Figure:
    """Records in the input, in Titian's trace, and in each method's cause."""
    runs = runs.headline()
    subjects = runs.distinct("subject")
    own = [runs.where(subject=subject) for subject in subjects]
    series = {"input": [its.records() for its in own]}
    # The tracer goes first, so that each band reads from input to trace to cause.
    for method in sorted(runs.debuggers(), key=lambda method: method != ROLES.tracer):
        series[method] = [its.of(method, "found_records") for its in own]
    figure = page(2.9)
    axes = figure.subplots()
    groups(axes, list(map(title, subjects)), series)
    axes.set_ylabel("Records in the answer")
    legend(figure)
    return figure


def candidates(runs: Runs, timelines: Runs) -> Figure:
    """Candidate records left against the time since the first run, for every repeat."""
    runs = runs.headline()
    subjects = runs.distinct("subject")
    figure, grid = panels(len(subjects), across=4, height=1.7)
    for axes, subject in zip(grid, subjects, strict=True):
        own = runs.where(subject=subject)
        for method in own.debuggers():
            steps = timelines.where(subject=subject, method=method)
            _timelines(axes, method, own.where(method=method), steps)
        axes.set_title(title(subject))
        axes.sharex(grid[0])
    for axes in grid:
        log_scale(axes, "x")
        log_scale(axes, "y")
        axes.tick_params(labelsize=7)
    figure.supxlabel("Time since the first run (s); bold: the median repeat")
    figure.supylabel("Candidate records left")
    legend(figure)
    return figure


def _timelines(axes: Axes, method: str, runs: Runs, timelines: Runs) -> None:
    label, colour, marker = look(method)
    repeats = runs.rows[runs.rows["status"] != "error"].sort_values("debug_s")
    for rank, run in enumerate(repeats.itertuples()):
        steps = timelines.where(repeat=run.repeat).rows.sort_values("seconds", kind="stable")
        if steps.empty:
            continue
        # A log axis has no zero, so whatever came sooner is drawn at 10 ms.
        seconds = [max(at, 0.01) for at in [*steps["seconds"], run.debug_s]]
        left = [*steps["candidates"], steps["candidates"].iloc[-1]]
        if rank != len(repeats) // 2:
            axes.step(seconds, left, where="post", color=colour, alpha=0.3, linewidth=0.6)
            continue
        axes.step(seconds, left, where="post", color=colour)
        axes.plot([], [], marker=marker, color=colour, label=label)
        timed_out = run.status == "timeout"
        axes.plot(seconds[-1], left[-1], ">" if timed_out else marker, color=colour)
        if timed_out:
            axes.plot([], [], ">", color="black", label="time-out (bound)")
