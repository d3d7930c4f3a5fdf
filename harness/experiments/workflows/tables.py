"""The tables of the workflows experiment."""

from harness.tables.measures import medians_caption
from harness.tables.paired import INTERVALS, paired_ratio
from harness.tables.runs import Runs, title
from harness.tables.statistics import Statistic, geomean, smallest
from harness.tables.table import Cell, ResultTable, TableColumn, count, mean_ratio, seconds
from harness.tables.targets import TARGET_COLUMNS_WITH_INTERVAL, at_least

PLANS = ("as_written", "chained", "unpacked", "rule_based", "optimized")
ALONE = {
    "only_intra_job": "Intra-job vertical",
    "only_inter_job": "Inter-job vertical",
    "only_horizontal": "Horizontal",
    "only_partition_function": "Partition function",
    "only_configuration": "Configuration",
}


def by_workflow(runs: Runs) -> dict[str, Runs]:
    return {
        title(name).replace("Tf Idf", "TF-IDF"): runs.where(workflow=name)
        for name in runs.rows["workflow"].unique()
    }


def plans_in(runs: Runs) -> list[str]:
    return [plan for plan in PLANS if plan in runs.distinct("plan")]


def of_plan(runs: Runs, plan: str, column: str = "total_s") -> Statistic:
    return runs.where(plan=plan).estimate(column)


def speedups(runs: Runs, over: str, column: str = "total_s") -> list[Statistic]:
    return [
        paired_ratio(own.where(plan=over), own.where(plan="optimized"), column)
        for own in by_workflow(runs).values()
    ]


def gain(runs: Runs, plan: str) -> Statistic:
    """What a plan's rewrites give on one workflow, without the time that chose them."""
    return paired_ratio(runs.where(plan="unpacked"), runs.where(plan=plan), "run_s")


def gains(runs: Runs, plan: str) -> list[Statistic]:
    return [gain(own, plan) for own in by_workflow(runs).values()]


def rank_correlation(runs: Runs) -> Statistic:
    """Spearman's, over the medians of each plan of each workflow."""
    rows = runs.rows[runs.rows["plan"].isin(PLANS)]
    medians = rows.groupby(["workflow", "plan"])[["predicted_s", "run_s"]].median().dropna()
    if len(medians) < 3:
        return Statistic()
    return Statistic(float(medians.corr(method="spearman").iloc[0, 1]))


def workflows(runs: Runs) -> ResultTable:
    plans = plans_in(runs)
    return ResultTable(
        "Time of each plan, from the workflow's functions to its written results. The time of"
        f" optimized includes the optimiser's. {medians_caption(runs)}",
        [
            TableColumn("Workflow"),
            *map(seconds, plans),
            seconds("Optimiser"),
            count("Jobs before"),
            count("Jobs after"),
        ],
        [
            [
                name,
                *(of_plan(own, plan) for plan in plans),
                of_plan(own, "optimized", "optimizer_s"),
                of_plan(own, "as_written", "jobs"),
                of_plan(own, "optimized", "jobs"),
            ]
            for name, own in by_workflow(runs).items()
        ],
    )


def workflows_speedups(runs: Runs) -> ResultTable:
    others = [plan for plan in plans_in(runs) if plan != "optimized"]
    columns = {f"Over {plan}": speedups(runs, plan) for plan in others}
    columns["Over as_written, without the optimiser"] = speedups(runs, "as_written", "run_s")
    rows: list[list[Cell]] = [
        [name, *(column[n] for column in columns.values()), _correlation_text(own)]
        for n, (name, own) in enumerate(by_workflow(runs).items())
    ]
    rows.append(["Geometric mean", *map(geomean, columns.values()), ""])
    return ResultTable(
        "Speed-up of optimized, with the optimiser's time unless the heading says otherwise."
        " unpacked runs on the same operators with no rewrite, so its column shows what the"
        " rewrites alone give. The last column ranks one workflow's plans by predicted and by"
        f" measured time. {INTERVALS}",
        [TableColumn("Workflow"), *map(mean_ratio, columns), TableColumn("Rank correlation")],
        rows,
    )


def workflows_transformations(runs: Runs) -> ResultTable:
    def cell(own: Runs, plan: str) -> Cell:
        is_unchanged = own.where(plan=plan).distinct("status") == ["unchanged"]
        return "not made" if is_unchanged else gain(own, plan)

    columns = ALONE | {"optimized": "All five"}
    return ResultTable(
        "Speed-up over the same operators with no rewrite, where the optimiser may use only one"
        " transformation. Its own time is left out. A transformation is not made where it is not"
        f" valid, or is not predicted to pay. A dash is a plan that was not run. {INTERVALS}",
        [TableColumn("Workflow"), *map(mean_ratio, columns.values())],
        [[name, *(cell(own, plan) for plan in columns)] for name, own in by_workflow(runs).items()],
    )


def _correlation_text(runs: Runs) -> str:
    correlation = rank_correlation(runs)
    return f"{correlation.value:.2f}" if correlation.known else ""


def workflows_targets(runs: Runs) -> ResultTable:
    total, chained = speedups(runs, "as_written"), speedups(runs, "chained")
    wins = sum(each.value > 1 for each in chained)
    ran = runs.rows[runs.rows["status"] != "unchanged"]
    differing = int((ran["same_output"].astype(str) != "True").sum())
    correlation = rank_correlation(runs)
    run_only = geomean(speedups(runs, "as_written", "run_s"))

    def verdict(met: bool, known: bool) -> str:
        return "yes" if met else "no" if known else "unknown"

    return ResultTable(
        "The targets are set for the standard size. Times include the optimiser's, unless the row"
        f" says otherwise. {INTERVALS}",
        TARGET_COLUMNS_WITH_INTERVAL,
        [
            ["Runs without as_written's output", "0", str(differing), verdict(not differing, True)],
            at_least("as_written / optimized, geometric mean", 2, geomean(total)),
            at_least("The same without the optimiser's time", 2, run_only),
            at_least("as_written / optimized, worst workflow", 0.95, smallest(total)),
            [
                "Workflows on which optimized beats chained",
                "at least 2",
                f"{wins} of {len(chained)}",
                verdict(wins >= 2, all(each.known for each in chained)),
            ],
            [
                "Rank correlation of predicted and measured time",
                "at least 0.8",
                _correlation_text(runs),
                verdict(correlation.value >= 0.8, correlation.known),
            ],
        ],
    )
