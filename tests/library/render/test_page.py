"""The report as a page, read back from a real browser where there is one."""

import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest

import rowsift

JOB = """
def job(lines):
    return lines.map(lambda line: (line[:-2], 10 // int(line[-1])))
"""
HOSTILE = (
    "</code></td></table></style><script>document.title='run'</script>"
    "<img src=x onerror=\"document.title='run'\">&lt; $a$ \x1b[2J\u202e,0"
)
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
NAME = "<b>in.txt"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def page(command, write):
    write("job.py", JOB)
    write(NAME, ["a,1", "b,2", HOSTILE, "c,5"])
    run = command(f"job.py --lines 'lines={NAME}' --faulty 'len(out[0]) > 9' --html report.html")
    assert run.status == 0, run.err
    return Path("report.html").resolve()


def assert_records_stay_text(html):
    parsed = Page(html)
    assert {"table", "ol", "svg", "path"} <= parsed.tags
    assert not parsed.tags & {"script", "img", "b", "link", "iframe"}
    assert not parsed.attributes & {"src", "href", "onerror"}
    assert {"Crash", "culprit", f"{NAME}:3", SHOWN, "crashes", "rowsift report"} <= set(
        parsed.texts
    )


def test_the_page_is_self_contained_and_records_stay_text(page):
    assert_records_stay_text(page.read_text("utf-8"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_chromium_reads_it_the_same_way(page, tmp_path):
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={tmp_path / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]
    command = ["chromium", *(f"--{flag}" for flag in flags), page.as_uri()]
    assert_records_stay_text(subprocess.check_output(command, text=True, timeout=120))


def test_only_an_earlier_page_is_replaced(page, command, write):
    arguments = f"job.py --lines 'lines={NAME}' --html"
    assert command(f"{arguments} report.html").status == 0
    mine = write("mine.html", "<!doctype html><p>Mine")
    for target, message in [("mine.html", "would replace"), ("report.json", "the same name")]:
        run = command(f"{arguments} {target}")
        assert (run.status, message in run.err) == (2, True)
    assert mine.read_text() == "<!doctype html><p>Mine"


@pytest.mark.parametrize(
    ("faulty", "texts"),
    [
        ("out[1] == 5", {"Wrong output", "('b', 5)", "b,2", "Candidate records left"}),
        ("out[1] > 99", {"Nothing fails."}),
    ],
)
def test_a_notebook_shows_the_same(spark, faulty, texts):
    names = {}
    exec(JOB, names)
    inputs = {"lines": spark.sparkContext.parallelize(["a,1", "b,2"])}
    report = rowsift.debug(names["job"], inputs, faulty, spark=spark)
    assert texts <= set(Page(report._repr_html_()).texts)
    assert report._repr_html_() in report.to_html()
