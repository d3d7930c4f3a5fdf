"""Tables from made-up results, with numbers chosen so that the ratios can be checked by eye."""

import csv
import io

import pandas as pd
import pytest

from harness.aggregate import COLUMNS
from harness.experiments.ablation.tables import ablation
from harness.experiments.clusters.tables import clusters
from harness.experiments.debugging import tables as debugging
from harness.experiments.targets.tables import targets
from harness.tables import published
from harness.tables.__main__ import main
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic, of_repeats
from harness.tables.table import DASH, TIMES, ResultTable, TableColumn, number, seconds, show

MOVIES, WEATHER = "movie_histogram", "weather_analysis"


def run(subject, method, debug_s=None, capture_s=10, **columns):
    row = {"subject": subject, "method": method, "cluster": "local", "status": "ok"}
    row |= {"capture_s": capture_s, "debug_s": debug_s, "total_s": capture_s + (debug_s or 0)}
    return row | {"timeout_s": 600, "failures": 2, "repeat": 1} | columns


@pytest.fixture
def runs(tmp_path):
    def read(*rows, columns=(*COLUMNS, "without", "sweep")):
        pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "results.csv", index=False)
        return Runs.read(tmp_path / "results.csv")

    return read


@pytest.fixture
def headline(runs):
    return runs(
        run(WEATHER, "original"),
        run(WEATHER, "dd", 600, status="timeout"),
        run(WEATHER, "bigsift", status="error"),
        run(WEATHER, "rowsift", 0.75, capture_s=14),
        run(MOVIES, "original"),
        *(run(MOVIES, "dd", time, repeat=n) for n, time in enumerate((25, 30, 20), 1)),
        run(MOVIES, "bigsift", 4),
        run(MOVIES, "rowsift", 0.5),
        run(MOVIES, "rowsift", 99, cluster="single"),
    )


def shown(table, labels=1):
    """The cells as a reader sees them, in ASCII, by the labels that begin their row."""
    ascii_only = str.maketrans({TIMES: "x", DASH: "-"})
    rows = [
        [show(*pair).translate(ascii_only) for pair in zip(row, table.columns, strict=True)]
        for row in table.rows
    ]
    return {" ".join(row[:labels]).strip(): row[labels:] for row in rows}


def test_paper_table_shows_medians_ranges_bounds_and_errors(headline):
    assert shown(debugging.paper(headline)) == {
        "Movie Histogram": ["10.0 s", "25.0 s (20.0-30.0)", "4.00 s", "0.50 s", "2.50x", "4.14x"],
        "Weather Analysis": ["10.0 s", "> 600 s", "error", "0.75 s", "> 60.0x", "4.19x"],
        "Geometric mean": ["", "", "", "", "> 12.2x", "4.17x"],
    }


def test_speedups_stand_beside_the_papers_in_both_forms(headline):
    assert shown(debugging.paper_speedups(headline), labels=2) == {
        "bigsift Movie Histogram": ["6.25x", "13.5x", "2.50x", "3.93x"],
        "bigsift Weather Analysis": ["error", "11.1x", "error", "3.77x"],
        "bigsift Geometric mean": ["6.25x (1 of 2)", "12.2x", "2.50x (1 of 2)", "3.85x"],
        "rowsift Movie Histogram": ["50.0x", "13.5x", "3.33x", "3.93x"],
        "rowsift Weather Analysis": ["> 800x", "11.1x", "> 41.4x", "3.77x"],
        "rowsift Geometric mean": ["> 200x", "12.2x", "> 11.7x", "3.85x"],
    }


def test_the_headline_counts_guilt_and_pairs_each_run_with_its_own_seed(runs):
    rows = [
        row
        for seed, job in enumerate((10, 20, 40), 1)
        for row in (
            run(MOVIES, "original", capture_s=job, repeat=seed, input_bytes=5e6),
            run(MOVIES, "rowsift", 0.1 * job, job, blame_s=seed * 0.1 * job, repeat=seed),
        )
    ]
    table = shown(debugging.headline(runs(*(row | {"input_records": 900} for row in rows))))
    assert table["Movie Histogram"] == ["900", "5.00 MB", "20.0 s", "1.30x", "0.29x"]
    assert table["Geometric mean"][3] == "1.30x (1.07-1.57)"


def test_the_mean_is_over_the_papers_subjects_and_another_suite_stays_out(runs):
    suites = {"a_ninth": "classic", MOVIES: "classic", "pivot": "everyday"}
    rows = [
        run(subject, method, time, suite=suite)
        for (subject, suite), debug_s in zip(suites.items(), (2, 5, 7), strict=True)
        for method, time in (("original", None), ("rowsift", debug_s))
    ]
    table = shown(debugging.headline(runs(*rows)))
    assert {name: row[-1] for name, row in table.items()} == {
        "Movie Histogram": "0.50x",
        "Geometric mean": "0.50x",
        "A Ninth": "0.20x",
    }
    assert list(table)[-1] == "A Ninth"


def test_a_speedup_that_agrees_by_two_like_errors_is_shown_as_such(runs):
    counts = {"input_records": 1000, "planted_records": 1, "found_records": 1, "probes": 12}
    rows = [
        run(MOVIES, "original", **counts),
        run(MOVIES, "dd", 13.8, **counts),
        run(MOVIES, "bigsift", 1.03, traced_records=600, spark_jobs=3, **counts),
    ]
    assert shown(debugging.differences(runs(*rows)))["Movie Histogram"] == [
        *("13.5x", "13.4x", "4.14x", "1.38x"),
        "3.0 times lower: 12 probes halve the input down to one record",
        *("0.31x", "0.10x"),
        "3.0 times lower: a 600-record trace, 60.0% of the input, takes 3 Spark jobs",
    ]


def test_published_speedups_follow_from_the_published_times():
    assert len(published.subjects()) == 8
    for subject in published.subjects():
        speedup = published.figure(subject, "dd_s") / published.figure(subject, "bigsift_s")
        # The times are themselves rounded.
        assert speedup.value == pytest.approx(published.figure(subject, "speedup").value, rel=0.01)


@pytest.mark.parametrize(
    ("finished", "cut_off", "errors", "text"),
    [
        ([100, 200], [600], 0, "200 s (100 to > 600)"),
        ([100], [600], 0, "> 350 s (100 to > 600)"),
        ([], [600, 600], 0, "> 600 s"),
        ([100], [], 2, "100 s (2 errors)"),
    ],
)
def test_a_median_is_a_bound_only_if_time_outs_could_move_it(finished, cut_off, errors, text):
    assert show(of_repeats(finished, cut_off, errors), seconds("")) == text


def test_ratios_of_time_outs():
    time_out = of_repeats([], [600], 0)
    assert show(Statistic(60) / time_out, TableColumn("")) == "< 0.10"
    assert show(time_out / time_out, TableColumn("")) == "unknown"


def test_numbers_keep_their_digits_where_rounding_carries():
    values = [0, 0.0456, 0.999, 9.996, 1234.5]
    assert list(map(number, values)) == ["0", "0.046", "1.00", "10.0", "1,234"]


def test_a_capture_is_measured_against_the_job_and_against_the_engine_alone(runs):
    rows = [run(MOVIES, "original"), run(MOVIES, "no-lineage", 0, 6), run(MOVIES, "titian", 1, 9)]
    table = shown(debugging.overheads(runs(*rows)), labels=2)
    assert list(table) == ["titian Movie Histogram", "titian Geometric mean"]
    assert table["titian Movie Histogram"][:4] == ["0.90x", "1.50x", "0.10x", "1.00x"]


def test_running_out_of_time_after_the_first_cause_bounds_the_time_for_all(runs):
    rows = [run(MOVIES, "bigsift", 2, explain_all_s=3), run(MOVIES, "bigsift", 5, without="memo")]
    older = [*(column for column in COLUMNS if column != "explain_all"), "without"]
    for asked in (runs(*(row | {"explain_all": True} for row in rows)), runs(*rows, columns=older)):
        table = shown(ablation(asked), labels=3)
        assert table["Movie Histogram bigsift"][1::3] == ["2.00 s", "3.00 s"]
        assert table["Movie Histogram bigsift memo"][1::3] == ["5.00 s", "> 590 s"]
    plain = runs(run(MOVIES, "original", explain_all=True))
    assert not plain.estimate("explain_all_s").known
    # One cause may explain several outputs, though nobody asked for that.
    not_asked = runs(*(row | {"explain_all": False} for row in rows))
    assert not not_asked.where(without="memo").estimate("explain_all_s").known


def test_each_cluster_is_compared_with_its_own_dd(runs):
    rows = [
        run(MOVIES, method, time, cluster=cluster)
        for cluster, dd in (("local", 10), ("yarn", 30))
        for method, time in (("dd", dd), ("rowsift", 2))
    ]
    table = shown(clusters(runs(*rows)), labels=2)
    assert [row[-2] for row in table.values()] == ["5.00x", "15.0x"]


def test_targets(headline, runs):
    sizes = [
        run(MOVIES, "rowsift", 0, time, sweep="size", scale=n, input_records=n, driver_peak_mb=mb)
        for n, time, mb in ((1, 1, 100), (100, 81, 400))
    ]
    trials = runs(("bisect", 1, 12, 10), columns=["reducer", "k", "probes", "bound"])
    assert [row[1:] for row in shown(targets(headline, runs(*sizes), trials)).values()] == [
        ["> 200x", "yes"],
        ["3.70x", "yes"],
        ["0.075x", "yes"],
        ["1.18x", "no"],
        ["1.40x", "no"],
        ["1.24x", "no"],
        ["0.55x", "yes"],
        ["9.00x", "yes"],
        ["2.00x", "no"],
    ]


def test_a_target_is_not_met_by_a_weak_bound_or_by_missing_rows(runs):
    rows = [run(MOVIES, "original"), run(MOVIES, "dd", 6, status="timeout")]
    rows += [run(MOVIES, "rowsift", 0.5), run(WEATHER, "rowsift", status="error")]
    table = targets(runs(*rows), runs(), runs(columns=["reducer"]))
    assert [row[-1] for row in table.rows] == ["unknown"] * 9


def test_names_are_escaped():
    table = ResultTable("5% > x", [TableColumn("a_b")], [[r"[r&d|#1_{x}^~\$"]])
    latex, markdown = table.latex(), table.markdown()
    assert r"\caption{5\% $>$ x}" in latex
    assert r"{a\_b}" in latex
    assert r"{[}r\&d\textbar{}\#1\_\{x\}\textasciicircum{}\textasciitilde{}" in latex
    assert r"\textbackslash{}\$" in latex
    assert r"\[r\&d\|#1\_{x}^\~\\\$" in markdown


def test_csv_has_bare_numbers_and_keeps_bounds(headline):
    movies, weather, _ = csv.DictReader(io.StringIO(debugging.paper(headline).csv()))
    assert [movies[f"dd (s){end}"] for end in ("", " min", " max")] == ["25", "20", "30"]
    assert (weather["dd / job"], weather["bigsift (s)"]) == ("> 60", "error")


@pytest.mark.parametrize(
    "name",
    [
        "headline",
        "paper",
        "paper_speedups",
        "differences",
        "overheads",
        "clusters",
        "ablation",
        "scaling",
    ],
)
def test_the_command_writes_each_format(name, runs, tmp_path):
    runs(run(MOVIES, "rowsift", 1, sweep="faults", faults=4))
    outputs = [tmp_path / "tables" / f"{name}.{suffix}" for suffix in ("csv", "md", "tex")]
    main([name, str(tmp_path / "results.csv"), "--to", *map(str, outputs)])
    assert all("Movie Histogram" in path.read_text(encoding="utf-8") for path in outputs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("paper absent.csv --to t.md", "absent.csv"),
        ("paper results.csv --to t.doc", "must end in"),
        ("targets results.csv --to t.md", "3 result file"),
        ("reducers results.csv --to t.md", "'reducer'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, headline, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
