import pytest

import rowsift
from rowsift.interactive import Session


@pytest.fixture
def interact(spark, write):
    """Open a session of a job whose input is a list of lines."""
    sessions = []

    def interact(job, lines, partitions=2):
        inputs = {"lines": rowsift.lines(write("lines.txt", lines), partitions)}
        sessions.append(Session(job, inputs, spark))
        return sessions[-1]

    yield interact
    for session in sessions:
        session.close()
