"""The figures of the headline experiment."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.methods import ROLES
from harness.plots.marks import groups, target_line
from harness.plots.style import legend, log_scale, look, page, panels
from harness.tables.agreement import rank_correlation, speedup_pairs
from harness.tables.measures import SPEEDUP_FORMS, cause_finders
from harness.tables.runs import ANSWER, ANSWER_ALONE, Runs


def debugging_time(runs: Runs) -> Figure:
    """Time to an answer in runs of the plain job, with and without the job's first run: the
    geometric mean over repeats, with its 95% interval. Deciding guilt is included, where the run
    did so."""
    runs = runs.of_the_paper()
    subjects = runs.by_name()
    figure = page(4.6)
    labels = {ANSWER: "Answer, with first run / job", ANSWER_ALONE: "After the first run / job"}
    for axes, (column, label) in zip(figure.subplots(2, sharex=True), labels.items(), strict=True):
        series = {
            method: [own.mean_per_job(method, column) for own in subjects.values()]
            for method in cause_finders(runs)
        }
        target_line(axes, 1, "one run of the job")
        groups(axes, list(map(runs.title_of, subjects)), series)
        axes.set_ylabel(label)
    figure.align_ylabels()
    legend(figure)
    return figure


def agreement(runs: Runs) -> Figure:
    """Our BigSift's speed-up over dd beside the paper's, in the same form, on each subject. The
    whiskers are 95% intervals over repeats."""
    figure = page(4.2)
    grid = figure.subplots(2, sharex=True)
    for axes, (column, form) in zip(grid, SPEEDUP_FORMS.items(), strict=True):
        pairs = speedup_pairs(runs.of_the_paper(), column)
        series = {
            name: [pair[side] for pair in pairs.values()]
            for side, name in enumerate(["paper", ROLES.published])
        }
        groups(axes, list(map(runs.of_the_paper().title_of, pairs)), series)
        axes.set_ylabel(f"Speed-up, {form}")
        if not pairs:
            axes.set_title("This run has none of the paper's subjects.")
        if (correlation := rank_correlation(pairs)) is not None:
            axes.set_title(f"Rank correlation: {correlation:.2f}", loc="right")
    figure.align_ylabels()
    legend(figure)
    return figure


def answer_size(runs: Runs) -> Figure:
    """Records in the input, in Titian's trace, and in each method's cause."""
    runs = runs.of_the_paper()
    subjects = runs.distinct("subject")
    own = [runs.where(subject=subject) for subject in subjects]
    series = {"input": [its.records() for its in own]}
    # The tracer goes first, so that each band reads from input to trace to cause.
    for method in sorted(runs.debuggers(), key=lambda method: method != ROLES.tracer):
        series[method] = [its.of(method, "found_records") for its in own]
    figure = page(2.9)
    axes = figure.subplots()
    groups(axes, list(map(runs.title_of, subjects)), series)
    axes.set_ylabel("Records in the answer")
    legend(figure)
    return figure


def candidates(runs: Runs, timelines: Runs) -> Figure:
    """Candidate records left against the time since the first run, for every repeat."""
    runs, timelines = runs.of_the_paper(), timelines.with_inputs_apart()
    subjects = runs.distinct("subject")
    figure, grid = panels(len(subjects), across=4, height=1.7)
    for axes, subject in zip(grid, subjects, strict=True):
        own = runs.where(subject=subject)
        for method in own.debuggers():
            steps = timelines.where(subject=subject, method=method)
            _timelines(axes, method, own.where(method=method), steps)
        axes.set_title(runs.title_of(subject))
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
