import pytest

import subjects
from harness.config import ConfigError, load_config
from harness.design import StudyDesign


@pytest.mark.parametrize("size", ["smoke", "standard", "paper"])
def test_every_size_runs_all_subjects_and_all_three_clusters(size):
    design = StudyDesign(load_config({"size": size}))
    assert design.subjects("debugging") == subjects.names_in("classic")
    assert design.clusters("clusters") == ["local", "single", "standalone"]


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ({"size": "huge"}, "size"),
        ({"sead": 1}, "'sead' is not one of approx, "),
        ({"partitions": 0}, "partitions"),
        ({"subjects": ["weather"]}, "subjects"),
        ({"subjects": "weather_analysis"}, "subjects"),
        ({"clusters": {"mine": {"master": "somewhere"}}}, "clusters.mine.master"),
        ({"spark": {"driver.memory": "1g"}}, "driver.memory"),
        ({"experiments": {"scaling": {"repeats": "many"}}}, "experiments.scaling.repeats"),
        ({"experiments": {"scaling": {"methods": ["best"]}}}, "experiments.scaling.methods[0]"),
        ({"experiments": {"clusters": {"clusters": ["mine"]}}}, "experiments.clusters.clusters"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(overrides, key):
    with pytest.raises(ConfigError) as mistake:
        load_config(overrides)
    assert key in str(mistake.value)
    assert "\n" not in str(mistake.value)


def test_our_method_runs_before_the_baselines_whose_limit_depends_on_its_time():
    everyday = {"methods": ["dd", "original", "probdd", "rowsift"]}
    design = StudyDesign(load_config({"size": "smoke", "experiments": {"everyday": everyday}}))
    trial = design.trials["everyday", "taxi_zones", "local"]
    assert trial["methods"] == ["original", "rowsift", "dd", "probdd"]


def test_nested_values_from_the_command_line_get_their_types():
    config = load_config({"experiments": {"ablation": {"repeats": "5", "ablate": "false"}}})
    ablation = config["experiments"]["ablation"]
    assert (ablation["repeats"], ablation["ablate"], ablation["explain_all"]) == (5, False, True)


def test_choosing_subjects_restricts_every_experiment():
    design = StudyDesign(load_config({"subjects": ["college_student", "weather_analysis"]}))
    assert design.subjects("debugging") == ["college_student", "weather_analysis"]
    assert design.subjects_or_first("mine", ["movie_histogram", "weather_analysis"]) == [
        "weather_analysis"
    ]
    assert design.subjects("scaling") == ["college_student"]


def test_lines_follow_the_scale_down_to_a_floor():
    recipes = StudyDesign(load_config({})).recipes
    full = subjects.load("rating_frequency").lines
    assert recipes["rating_frequency", "scale0.2"]["lines"] == round(full / 5)
    assert recipes["rating_frequency", "scale0.1"]["lines"] == round(full / 10)
    assert recipes["rating_frequency", "scale0"]["lines"] == 4000


def test_a_cluster_adds_its_own_settings_to_the_shared_ones():
    own = {"spark.executor.memory": "16g", "spark.speculation": False}
    config = load_config({"clusters": {"lab": {"master": "spark://lab:7077", "spark": own}}})
    settings = StudyDesign(config).cluster("lab")["settings"]
    assert settings["spark.driver.memory"] == "2g"
    assert (settings["spark.executor.memory"], settings["spark.speculation"]) == ("16g", "false")
