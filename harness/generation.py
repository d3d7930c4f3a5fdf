"""Make a subject's data, and name the subject if that fails."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import datagen
from subjects import MalformedSubject


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Turn an error into one line that names the subject's file, and its line if that raised."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f" at line {f.lineno}" for f in frames if Path(f.filename).stem == subject]
        problem = f"cannot make its data{''.join(own[-1:])}: {type(error).__name__}: {error}"
        raise MalformedSubject(subject, " ".join(problem.split())) from error


def generate(subject: str, spec: datagen.Spec, folder: str | Path, log: str, **recipe: Any) -> None:
    """`datagen.generate` as a step of the workflow. A failure's traceback goes into the log."""
    try:
        with blaming(subject):
            datagen.generate(spec, folder, **recipe)
    except Exception:
        Path(log).write_text(traceback.format_exc(), encoding="utf-8")
        raise
