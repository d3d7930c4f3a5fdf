"""Being here, this file also lets the tests in the folders below import the helpers beside it."""

import inspect
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from project_copy import ROOT, copy_project

from harness.sources import code_of


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path)


@pytest.fixture
def quick_jvms(monkeypatch):
    """For JVMs that live for seconds, too short for the optimising compiler to pay off."""
    options = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", options.strip())


@pytest.fixture(scope="session")
def within_code_of():
    """Fails if a function of the project runs whose file would not outdate these modules' step."""

    @contextmanager
    def watch(*modules):
        listed, called = set(code_of(*modules)), set()
        sys.setprofile(lambda frame, event, _: event == "call" and called.add(frame.f_code))
        try:
            yield
        finally:
            sys.setprofile(None)
        files = {Path(code.co_filename) for code in called if code.co_flags & inspect.CO_OPTIMIZED}
        ours = {str(file.relative_to(ROOT)) for file in files if file.is_relative_to(ROOT)}
        ran = {file for file in ours if not file.startswith((".venv/", "tests/"))}
        assert ran and ran <= listed, ran - listed

    return watch
