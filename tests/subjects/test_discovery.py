import subprocess
import sys
from pathlib import Path

import pytest

import subjects

ROOT = Path(__file__).resolve().parents[2]


def test_an_unknown_subject_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"unknown subject '_zip_codes'; choose from .*college"):
        subjects.load("_zip_codes")


def test_a_new_module_is_found_and_told_what_it_lacks(tmp_path, monkeypatch):
    (tmp_path / "unfinished.py").write_text("TITLE = 'Unfinished'\nLINES = 10\njob = print\n")
    monkeypatch.setattr(subjects, "__path__", [*subjects.__path__, str(tmp_path)])
    assert "unfinished" in subjects.names()
    with pytest.raises(ValueError, match="does not define DATA, corrected, faulty"):
        subjects.load("unfinished")


@pytest.mark.parametrize("name", subjects.names())
def test_sources_name_the_subject_and_its_generator_but_no_other_subject(name):
    subject = subjects.load(name)
    own, generator, *shared = subject.sources
    assert own == ROOT / "subjects" / f"{name}.py"
    assert generator == ROOT / "datagen" / "formats" / f"{subject.data.format}.py"
    assert all(path.is_file() and path.stem not in subjects.names() for path in shared)


def test_a_helper_is_a_source_only_of_the_subject_that_uses_it():
    helper = ROOT / "subjects" / "_zip_codes.py"
    assert helper in subjects.load("weather_analysis").sources
    assert helper not in subjects.load("college_student").sources


def test_loading_the_subjects_imports_no_large_library():
    code = "import subjects, sys; [*map(subjects.load, subjects.names())]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "subjects.weather_analysis" in loaded
    assert not {"faker", "numpy", "pyarrow", "pyspark"} & set(loaded)
