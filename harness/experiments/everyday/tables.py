"""The tables of the everyday suite."""

from harness.methods import ROLES
from harness.queries.results import right_answers
from harness.tables.inputs import mean_by_subject
from harness.tables.measures import means_caption
from harness.tables.runs import Runs
from harness.tables.statistics import CONFIDENCE, Statistic, smallest
from harness.tables.table import DASH, Cell, ResultTable, TableColumn, count, mean_ratio, seconds
from harness.tables.targets import TARGET_COLUMNS_WITH_INTERVAL, all_of, at_least, at_most

MOST_MEAN = 2
_ANSWER = (
    "An answer takes the job's first run and the search, until guilt is decided. The time of a job"
    " that crashes is that until its crash."
)


def by_subject(runs: Runs) -> dict[str, Runs]:
    local = runs.headline()
    return {local.title_of(name): local.where(subject=name) for name in local.distinct("subject")}


def everyday(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            name,
            method,
            own.records(),
            own.job(),
            own.of(method, "answer_s"),
            own.mean_per_job(method, "answer_s"),
            _with_first_run(own).mean_per_job(method, "answer_s"),
            *_scores(own.where(method=method), can_fall_back=method != ROLES.baseline),
        ]
        for name, own in by_subject(runs).items()
        for method in own.debuggers()
    ]
    return ResultTable(
        f"Each method on each everyday job. {_ANSWER} {_repeats_caption(runs)}"
        f" {_limits_caption(runs)} > marks a time-out, after which a method is not repeated."
        " Precision is the share of the blamed"
        " records that were planted, and recall the share of the planted ones that are blamed; both"
        " are means over the runs that ended. A baseline blames all records of its cause, and is"
        " right if that cause holds the whole fault. Black box counts the runs in which the job's"
        " plan could not be used, so that each probe ran on Spark, as all of dd's do.",
        [
            TableColumn("Subject"),
            TableColumn("Method"),
            count("Records"),
            seconds("Job"),
            seconds("After the first run"),
            mean_ratio("After the first run / job"),
            mean_ratio("Answer / job"),
            *map(TableColumn, ("Precision", "Recall", "Right", "Black box")),
        ],
        rows,
    )


def everyday_targets(runs: Runs) -> ResultTable:
    subjects, apart = runs.where(cluster="local").by_name().values(), runs.headline()
    verdicts = [right_answers(own) for own in subjects]
    leads = [lead for own in apart.by_name().values() for lead in _leads(own)]
    faster = at_least(f"A baseline's time / {ROLES.ours}'s, least", 1, _least(leads))
    if not leads and set(runs.debuggers()) - {ROLES.ours}:
        faster[2:] = "no baseline is right", "yes"
    return ResultTable(
        f"{ROLES.ours} against its targets, which are set for the standard size. {_ANSWER} A wrong"
        " or missing answer has no time, and leaves a mean unknown. The last row sets each"
        f" baseline's right answers and time-outs against {ROLES.ours} in the same repeats. It is"
        f" unknown if a baseline was stopped before {ROLES.ours} had answered.",
        TARGET_COLUMNS_WITH_INTERVAL,
        [
            all_of(
                "Subjects with a right answer in every run",
                sum(right == total > 0 for right, total in verdicts),
                len(subjects),
            ),
            at_most("After the first run / job, geometric mean", MOST_MEAN, _mean(apart)),
            at_most("Answer / job, geometric mean", MOST_MEAN, _mean(_with_first_run(apart))),
            faster,
        ],
    )


def has_missed(runs: Runs, method: str) -> bool:
    """Whether a run ended with a wrong answer, or with none."""
    return bool(runs.where(method=method, status="ok").rows["correct"].ne(True).any())


def _repeats_caption(runs: Runs) -> str:
    if runs.rows["repeat"].nunique() < 2:
        return means_caption(runs)
    unseeded = [name for name, own in by_subject(runs).items() if not own.has("data_seed")]
    over = "repeats" if unseeded else "seeds"
    caption = (
        f"Times are medians over {over}. Ratios are geometric means over {over}, with their"
        f" {CONFIDENCE:.0%} intervals."
    )
    if not unseeded:
        return caption
    return (
        f"{caption} Every repeat of {', '.join(unseeded)} reads the same files, so there an"
        " interval"
        " shows only the noise of timing."
    )


def _limits_caption(runs: Runs) -> str:
    methods: dict[str, list[str]] = {}
    for method in runs.debuggers():
        own = runs.where(method=method).rows["timeout_s"]
        span = " to ".join(dict.fromkeys([f"{own.min():g}", f"{own.max():g}"]))
        methods.setdefault(span, []).append(method)
    limits = "; ".join(f"{span} s for {', '.join(names)}" for span, names in methods.items())
    return f"The limit on a run, with its first run, is {limits}." if limits else ""


def _mean(runs: Runs) -> Statistic:
    if has_missed(runs, ROLES.ours):
        return Statistic()
    return mean_by_subject(
        {name: own.mean_per_job(ROLES.ours, "answer_s") for name, own in runs.by_name().items()}
    )


def _with_first_run(runs: Runs) -> Runs:
    return Runs(runs.rows.assign(answer_s=runs.rows["capture_s"] + runs.rows["answer_s"]))


def _scores(runs: Runs, can_fall_back: bool) -> list[Cell]:
    rows = runs.rows
    means = [rows[column].dropna() for column in ("precision", "recall")]
    right, fell_back = (int(rows[column].eq(True).sum()) for column in ("correct", "black_box"))
    return [
        *(_share(values.mean()) if len(values) else DASH for values in means),
        _right_of_ended(right, len(rows), int(rows["status"].eq("timeout").sum())),
        f"{fell_back} of {len(rows)}" if can_fall_back else DASH,
    ]


def _right_of_ended(right: int, total: int, timed_out: int) -> str:
    """A time-out gave no answer, and must not read as a wrong one."""
    if timed_out == total:
        return "timed out"
    return f"{right} of {total - timed_out}" + f"; {timed_out} timed out" * bool(timed_out)


def _share(value: float) -> str:
    """Never rounded to all or nothing, which would hide a single wrong or right record."""
    if 0 < value < 0.01 or 0.99 < value < 1:
        return "< 0.01" if value < 0.01 else "> 0.99"
    return f"{value:.2f}"


def _leads(runs: Runs) -> list[Statistic]:
    """For each baseline, its time over ours, where it was right or might yet have been."""
    rows = runs.rows
    rivals = Runs(rows[rows["correct"].eq(True) | rows["status"].eq("timeout")])
    both = Runs(rows[rows.index.isin(rivals.rows.index) | rows["method"].eq(ROLES.ours)])
    return [
        both.mean_ratio((method, "answer_s"), (ROLES.ours, "answer_s"))
        for method in rivals.debuggers()
        if method != ROLES.ours
    ]


def _least(leads: list[Statistic]) -> Statistic:
    """A baseline that was faster settles the matter, whatever the time-outs leave open."""
    faster = [lead for lead in leads if lead.known and lead.value < 1 and not lead.maybe_higher]
    return smallest(faster or leads)
