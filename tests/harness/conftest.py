"""Being here, this file also lets the tests in the folders below import the helpers beside it."""

import gc
import inspect
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from project_copy import ROOT, copy_project

from harness.sources import code_of


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path)


@pytest.fixture(scope="session")
def within_code_of():
    """Fails if a function of the project runs whose file would not outdate these modules' step."""

    @contextmanager
    def watch(*modules):
        listed, called = set(code_of(*modules)), set()

        def note(frame, event, _):
            if event == "call":
                called.add(frame.f_code)

        gc.collect()  # A generator that an earlier test left unfinished runs when it is collected.
        sys.setprofile(note)
        threading.setprofile(note)  # The library may run a job in a thread of its own.
        try:
            yield
        finally:
            sys.setprofile(None)
            threading.setprofile(None)
        files = {
            Path(code.co_filename) for code in list(called) if code.co_flags & inspect.CO_OPTIMIZED
        }
        ours = {str(file.relative_to(ROOT)) for file in files if file.is_relative_to(ROOT)}
        ran = {file for file in ours if not file.startswith((".venv/", "tests/"))}
        assert ran and ran <= listed, ran - listed

    return watch
