"""Merge and validate the workflow's configuration."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

import subjects
from harness.approx.workloads import OWN_WORKLOADS
from harness.tpch.queries import QUERIES

CONFIGS = Path(__file__).parents[1] / "configs"

NESTED = ("experiments", "reducers", "tpch", "approx", "workflows", "tuning", "interactive")

Config = dict[str, Any]


class ConfigError(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"Bad configuration: {key}: {problem}")


def load_config(overrides: Mapping[str, Any]) -> Config:
    """The defaults, overridden by the size's file, overridden by the user's settings."""
    defaults = _read("default.yaml")
    size = overrides.get("size", defaults["size"])
    _require_known("size", [size], [path.stem for path in CONFIGS.glob("sizes/*.yaml")])
    overrides = {key: _typed(value) if key in NESTED else value for key, value in overrides.items()}
    config = _merge(_merge(defaults, _read(f"sizes/{size}.yaml")), overrides)

    if error := best_match(Draft202012Validator(_read("schema.yaml")).iter_errors(config)):
        raise ConfigError(
            error.json_path.removeprefix("$").lstrip(".") or "top level", error.message
        )
    _require_known("subjects", config.get("subjects", []), subjects.names())
    _require_known("tpch.queries", config["tpch"]["queries"], QUERIES)
    for name, experiment in config["experiments"].items():
        for key, known in (("subjects", subjects.names()), ("clusters", config["clusters"])):
            _require_known(f"experiments.{name}.{key}", experiment.get(key, []), known)
    _require_known("interactive.subjects", config["interactive"]["subjects"], subjects.names())
    for sweep in ("sizes", "clusters"):
        chosen = config["approx"][sweep]["subjects"]
        _require_known(f"approx.{sweep}.subjects", chosen, [*subjects.names(), *OWN_WORKLOADS])
    approx_clusters = config["approx"]["clusters"]["clusters"]
    _require_known("approx.clusters.clusters", approx_clusters, config["clusters"])
    for part in ("round_trip", "pushdown", "variants"):
        cluster = config["tuning"][part]["cluster"]
        _require_known(f"tuning.{part}.cluster", [cluster], config["clusters"])
    return config


def _read(name: str) -> Config:
    return dict(yaml.safe_load((CONFIGS / name).read_text()))


def _typed(value: Any) -> Any:
    """Snakemake's --config leaves the numbers and booleans inside a nested value as strings."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    is_scalar = isinstance(value, str) and re.fullmatch(r"-?[\d.]+|[Tt]rue|[Ff]alse", value)
    return yaml.safe_load(value) if is_scalar else value


def _merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Config:
    merged = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def _require_known(key: str, names: Iterable[Any], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ConfigError(key, f"{name!r} is not one of {', '.join(sorted(known))}")
