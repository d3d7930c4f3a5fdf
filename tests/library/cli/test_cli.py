"""The command: statuses, messages, the files that it writes, and how it stops."""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SUMS = """
from operator import add

def parse(line):
    key, number = line.rsplit(",", 1)
    return key, int(number)

def job(lines):
    return lines.map(parse).reduceByKey(add)
"""
# A black box that stalls on few records, so that it is always stopped in mid-search.
STALLS = """
import logging
import pathlib
import time

def stall(_):
    logging.FileHandler(pathlib.Path(__file__).with_name("stalled"))
    time.sleep(600)

def job(lines):
    if lines.count() < 10:
        lines.map(stall).count()
    return lines.map(int)
"""
STALLS_INPUT = [*range(20), "x", *range(19)]
TOTALS = "--sql 'SELECT k, sum(n) AS total FROM t GROUP BY k' --table t=t.csv"
LINES = "job.py --lines lines=in.txt"


@pytest.fixture(autouse=True)
def files(write):
    write("job.py", SUMS)
    write("in.txt", ["a,1", "b,2", "a,900", "b,3"])
    write("t.csv", ["k,n", "a,1", "b,2", "a,900", "b,3"])


def test_a_cause_and_its_json(command, tmp_path):
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in tmp_path.iterdir()}
    run = command(f"{LINES} --faulty 'out[1] > 100'")
    assert (run.status, run.report["format"], run.report["status"]) == (0, 1, "found")
    [cause] = run.report["causes"]
    assert cause["failure"] == {"kind": "output", "summary": "('a', 901)"}
    assert cause["minimal"] is True
    place = {"input": "lines", "file": str(tmp_path / "in.txt"), "line": 3}
    content = {"text": "a,900", "row": None, "fields": [], "field_values": []}
    assert cause["records"] == [{**place, **content, "role": "culprit"}]
    assert set(run.report["seconds"]) == {"capture", "debug"}
    assert run.report["probes"] > 0 < run.report["spark_jobs"]
    assert "first run" in run.err and "\x1b" not in run.err + run.out
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before} == before
    assert set(tmp_path.iterdir()) == {*before, tmp_path / "report.json"}


def test_nothing_fails(command):
    run = command(TOTALS)
    assert (run.status, run.report["status"], run.report["causes"]) == (1, "no_fault", [])
    assert "--faulty" in run.out


def test_malformed_json_is_pointed_out(command, write):
    write("t.jsonl", ['{"n": 1}', '{"n":'])
    run = command("--sql 'SELECT n FROM t' --table t=t.jsonl")
    assert "--option t.mode=FAILFAST" in run.out


def test_no_sure_answer(command, write):
    write("in.txt", [f"{key},1" for key in "ab" for _ in range(50)])
    run = command(f"{LINES} --faulty 'out[1] < 100' --out out")
    assert (run.status, run.report["status"], run.report["causes"]) == (3, "unexplained", [])
    assert "no small failing input" in run.out and not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("job.py", "at least one input"),
        ("--lines lines=in.txt", "either JOB.py or --sql"),
        ("job.py --lines in.txt", "lacks a name"),
        ("gone.py --lines lines=in.txt", "no job file gone.py"),
        ("job.py:other --lines lines=in.txt", "no function other"),
        ("broken.py --lines lines=in.txt", "broken.py cannot be loaded: SyntaxError"),
        ("job.py --lines rows=in.txt", "does not fit the inputs rows"),
        ("job.py --lines lines=gone.txt", "gone.txt"),
        ("job.py --lines lines=", "lacks a path"),
        (f"{LINES} --faulty 'out[1] >'", "not a Python expression"),
        (f"{LINES} --faulty 'total > 1'", "NameError"),
        (f"{LINES} --timeout soon", "soon is not a positive number"),
        (f"{LINES} --option lines.sep=x", "a table's name"),
        (f"{LINES} --json in.txt", "would replace in.txt"),
        (f"{LINES} --quarantine in.txt", "would replace in.txt"),
        ("job.py --lines lines=.", "would change the input"),
        ("exits.py --lines lines=in.txt", "calls exit(0)"),
        (f"{LINES} --out .", "new or empty folder"),
        (f"{TOTALS} --faulty 'totl > 1'", "`totl`"),
        (f"{TOTALS} --faulty total", "true or false"),
        (f"{TOTALS} --faulty 'total > 1' --key z", "key 'z'"),
        (f"{TOTALS} --option t.encoding=klingon", "klingon"),
        (f"{TOTALS} --option t.skipRows=two", "number of lines"),
        (f"{TOTALS} --option t.header=maybe", "header"),
        ("--sql 'SELEC 1' --table t=t.csv", "PARSE_SYNTAX_ERROR"),
        ("--sql 'SELECT z FROM t' --table t=t.csv", "`z`"),
        ("--sql 'SELECT 1' --table t=gone.csv", "gone.csv"),
        ("--sql 'SELECT 1' --table t=empty.csv", "input t is empty"),
        ("--sql 'SELECT 1' --table t=job.py", "--option t.format="),
        ("--sql 'SELECT 1' --lines t=in.txt", "a query reads tables"),
    ],
)
def test_a_mistake_gets_one_line(command, write, arguments, message):
    write("exits.py", "def job(lines):\n    raise SystemExit(0)\n")
    write("empty.csv", "")
    write("broken.py", "def job(:\n")
    run = command(arguments)
    [line] = [line for line in run.err.splitlines() if not line.startswith("[")]
    assert (run.status, run.out, run.report) == (2, "", None)
    assert line.startswith("rowsift: ") and message in line


def test_a_job_may_import_its_neighbours_and_print(command, write):
    write("jobs/neighbour.py", "def parse(line):\n    return 1 / (900 - int(line[2:]))\n")
    job = "import os; os.chdir('jobs')\n"
    job += "from neighbour import parse\ndef run(lines):\n print('hello')\n return lines.map(parse)"
    write("jobs/main.py", job)
    run = command("jobs/main.py:run --lines lines=in.txt")
    assert run.culprits == ["in.txt:3"]
    assert "at neighbour.py:2" in run.out and "hello" not in run.out


def test_records_stay_text(command, write, tmp_path):
    text = '[bold red]$x[/] :smile: \x1b[2J\x07\x9b\u202e"""\'\\,oops'
    write("in.txt", ["a,1", text])
    run = command(f"{LINES} --out out --quarantine bad.jsonl")
    assert run.records[0]["text"] == text
    assert r"[bold red]$x[/] :smile: \x1b[2J\x07\x9b\u202e" in run.out
    assert run.out.replace("\n", "").isprintable()
    assert (tmp_path / "out/lines.txt").read_text() == text + "\n"
    assert not any("smile" in path.read_text() for path in tmp_path.rglob("*.py"))


def test_the_job_passes_without_the_quarantined_lines(command, spark, write):
    path = write("in.txt", ["a,1", "b,", "a,900", "b,3", "c", "b,", "a,2"])
    run = command(f"{LINES} --faulty 'out[1] > 100' --all --quarantine bad.jsonl")
    assert (run.status, run.culprits) == (0, [f"in.txt:{n}" for n in (2, 3, 5, 6)])
    assert len(Path("bad.jsonl").read_text().splitlines()) == 4
    without_culprits = runpy.run_path("bad_filter.py")["without_culprits"]
    kept = without_culprits("lines", spark.sparkContext.textFile(str(path), 1))
    assert sorted(runpy.run_path("job.py")["job"](kept).collect()) == [("a", 3), ("b", 3)]


def test_the_query_passes_without_the_quarantined_rows(command, spark, write):
    path = write("t.csv", ["k,n,x.y", "a,1,", "b,-700,z", "a,900,", "b,3,", "a,1,"])
    run = command(f"{TOTALS} --faulty 'abs(total) > 100' --all --quarantine bad.jsonl")
    assert (run.status, run.culprits) == (0, ["t.csv:3", "t.csv:4"])
    table = spark.read.csv(str(path), header=True, inferSchema=True)
    kept = runpy.run_path("bad_filter.py")["without_culprits"]("t", table)
    assert sorted(kept.collect()) == [("a", 1, None), ("a", 1, None), ("b", 3, None)]


@pytest.mark.parametrize(
    ("query", "oracle"),
    [("SELECT * FROM t", "--duplicates"), ("SELECT sum(n) AS s FROM t", "--faulty 's > 20'")],
)
def test_a_quarantine_keeps_one_copy_of_a_row(command, spark, write, query, oracle):
    path = write("t.csv", ["k,n,_row", "a,1,x", "b,15,y", "c,1,z", "b,15,y"])
    run = command(f"--sql '{query}' --table t=t.csv {oracle} --all --quarantine bad.jsonl")
    assert (run.status, run.culprits) == (0, ["t.csv:3", "t.csv:5"])
    table = spark.read.csv(str(path), header=True, inferSchema=True)
    kept = runpy.run_path("bad_filter.py")["without_culprits"]("t", table)
    assert sorted(kept.collect()) == [("a", 1, "x"), ("b", 15, "y"), ("c", 1, "z")]


def test_generated_tests_fail_in_the_same_way_without_rowsift(command, write, tmp_path):
    write("in.txt", ["a,1", "b,zwölf", "a,2"])
    write("t.csv", "Title\nk;n\né;1,5\nb;2\né;900,25\n".encode("latin-1"))
    reading = "--option t.encoding=ISO-8859-1"
    assert command(f"{LINES} --out crash").status == 0
    assert command(f"{TOTALS} {reading} --maximum --out wrong").status == 0
    without = "import sys, pytest; sys.modules['rowsift'] = None; sys.exit(pytest.main())"
    arguments = ["--import-mode=importlib", "--tb=short", "-vv", "crash", "wrong"]
    done = subprocess.run(
        [sys.executable, "-c", without, *arguments], capture_output=True, text=True
    )
    assert "2 failed" in done.stdout
    assert "ValueError: invalid literal for int() with base 10: 'zwölf'" in done.stdout
    assert "Row(k='é', total=Decimal('901.75'))" in done.stdout


def assert_stopped_with_a_failing_set(report):
    [cause] = report["causes"]
    assert (report["status"], cause["minimal"]) == ("partial", False)
    assert "x" in [record["text"] for record in cause["records"]]


def test_a_timeout_gives_the_best_set_so_far(command, write):
    write("job.py", STALLS)
    write("in.txt", STALLS_INPUT)
    run = command(f"{LINES} --timeout 10")
    assert run.status == 3 and "not minimal" in run.out
    assert_stopped_with_a_failing_set(run.report)


@pytest.mark.spark
def test_ctrl_c_gives_the_best_set_so_far_and_spark_stays_quiet(write, tmp_path):
    write("job.py", STALLS)
    write("in.txt", STALLS_INPUT)
    with subprocess.Popen(
        [sys.executable, "-m", "rowsift", "debug", *LINES.split(), "--json", "report.json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell ignores SIGINT in what it runs in the background, as it may these tests.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not (tmp_path / "stalled").exists():
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 3 and "not minimal" in out
    assert all(line.startswith("[") for line in err.splitlines()), err
    assert_stopped_with_a_failing_set(json.loads((tmp_path / "report.json").read_text()))
