"""A subject that cannot make its data."""

import sys

import pytest
from project_copy import ROOT

import subjects
from harness import generation
from harness.config import ConfigError, load_config
from harness.design import StudyDesign


@pytest.fixture
def add_subject(tmp_path, monkeypatch):
    def add(arguments):
        text = (ROOT / "subjects/weather_analysis.py").read_text()
        (tmp_path / "ninth.py").write_text(f"{text}DATA = Spec('snowfall', 'typo', {arguments})")
        monkeypatch.setattr(subjects, "__path__", [*subjects.__path__, str(tmp_path)])

    yield add
    sys.modules.pop("subjects.ninth", None)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("lambda site: site.txt", "AttributeError"),
        ("lambda site: None", "must be a string"),
        ("lambda site: 'a\\nb'", "line break"),
        ("lambda site: ['a', 'b'][site.number], faults=3", "IndexError"),
        ("plant, faults=10_000", "faults must be at most"),
    ],
)
def test_it_is_named_and_left_out(add_subject, arguments, problem):
    add_subject(arguments)
    design = StudyDesign(load_config({"size": "smoke", "subjects": ["ninth", "sequence_count"]}))
    (notice,) = design.notices()
    assert notice.startswith("Left out: subjects/ninth.py cannot make its data")
    assert problem in notice
    assert design.subjects("debugging") == ["sequence_count"]


def test_a_cause_size_for_a_fault_without_one_is_a_mistake():
    config = load_config({"experiments": {"scaling": {"data": [{"scale": 1, "cause_size": 3}]}}})
    with pytest.raises(ConfigError, match="cause_size: no subject of scaling has a size"):
        StudyDesign(config)


def test_a_failure_in_the_step_itself_is_named_and_logged(add_subject, tmp_path):
    add_subject("lambda site: site.txt")
    spec, log = subjects.load("ninth").data, tmp_path / "log"
    with pytest.raises(subjects.MalformedSubject, match=r"ninth.py cannot make its data at line"):
        generation.generate("ninth", spec, tmp_path / "data", log, lines=100, seed=1)
    assert "site.txt" in log.read_text()


def test_only_a_subject_with_a_cause_size_gets_an_input_for_each():
    data = [{"scale": 0, "cause_size": size} for size in (3, 5)]
    chosen = {"size": "smoke", "subjects": ["double_booking", "order_merge"]}
    trials = StudyDesign(load_config(chosen | {"experiments": {"everyday": {"data": data}}})).trials
    labels = [
        [each["label"] for each in trials["everyday", name, "local"]["inputs"]]
        for name in chosen["subjects"]
    ]
    assert labels == [["scale 0, cause_size 3", "scale 0, cause_size 5"], ["scale 0"]]


def test_a_file_of_your_own_is_one_input_with_no_scale(tmp_path, monkeypatch):
    (tmp_path / "ninth.py").write_text(
        "from datagen import Input\n"
        "TITLE = 'Ninth'\n"
        f"INPUTS = {{'weather': Input('csv', path='{ROOT}/examples/flights/weather.csv')}}\n"
        "KEY, job, faulty = ['origin'], 'SELECT * FROM weather', 'wind_speed > 150'\n"
    )
    monkeypatch.setattr(subjects, "__path__", [*subjects.__path__, str(tmp_path)])
    everyday = {"data": [{"scale": 0.1}, {"scale": 1}]}
    config = {"size": "smoke", "subjects": ["ninth"], "experiments": {"everyday": everyday}}
    try:
        (only,) = StudyDesign(load_config(config)).trials["everyday", "ninth", "local"]["inputs"]
    finally:
        sys.modules.pop("subjects.ninth", None)
    assert (only["label"], only["scale"]) == ("", None)
