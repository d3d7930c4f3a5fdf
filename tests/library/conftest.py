import pytest

import rowsift


@pytest.fixture
def write(tmp_path):
    """Write lines, text or bytes to a file of the test, and give its path."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = "".join(f"{line}\n" for line in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def debug_lines(spark, write):
    """Debug a job whose inputs are lists of lines."""

    def debug(job, faulty=None, *, partitions=2, lines=None, inputs=None, **options):
        named = inputs or {"lines": lines}
        files = {n: rowsift.lines(write(f"{n}.txt", v), partitions) for n, v in named.items()}
        return rowsift.debug(job, files, faulty, spark=spark, **options)

    return debug


@pytest.fixture
def debug_tables(spark, write):
    """Debug a job or a query whose inputs are the lines of CSV files."""

    def debug(job, tables, faulty=None, **options):
        files = {n: rowsift.table(write(f"{n}.csv", rows)) for n, rows in tables.items()}
        return rowsift.debug(job, files, faulty, spark=spark, **options)

    return debug


@pytest.fixture
def blamed():
    """The first cause of a report that found one, as {text: role}."""

    def blamed(report):
        assert report.status == "found", report.notes
        assert report.causes[0].minimal
        return {record.text: record.role for record in report.causes[0].records}

    return blamed
