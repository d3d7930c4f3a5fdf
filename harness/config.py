"""Merge and validate the workflow's configuration, with each experiment's own part of it."""

import re
from collections.abc import Collection, Iterator, Mapping
from pkgutil import resolve_name
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

import subjects
from harness import catalog, methods
from harness.files import ROOT

CONFIGS = ROOT / "configs"
DEFAULT_SIZE = "standard"
"""An experiment with no settings for a size takes those of this one."""

Config = dict[str, Any]


class ConfigError(ValueError):
    """A mistake in the configuration, at one key."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"Bad configuration: {key}: {problem}")


def load_config(overrides: Mapping[str, Any]) -> Config:
    """The defaults, overridden in turn by the experiments' settings, the size's and the user's."""
    config, schema = _read("default.yaml"), _read("schema.yaml")
    for key, own in schema["properties"].items():
        if "default" in own:
            config.setdefault(key, own["default"])
    size = overrides.get("size", config["size"])
    if problem := _unknown(size, [path.stem for path in CONFIGS.glob("sizes/*.yaml")]):
        raise ConfigError("size", problem)
    of_size, experiment_keys = _read(f"sizes/{size}.yaml"), set()
    claims: dict[str, str] = {}
    for experiment in catalog.experiments().values():
        own_schema, settings = experiment.read("schema.yaml"), experiment.read("settings.yaml")
        if own_schema or settings:
            key = str(own_schema.pop("key", experiment.name))
            path = key.split(".")
            experiment_keys.add(path[0])
            if problem := _add_to_schema(schema, path, own_schema, claims.get(key)):
                raise catalog.CatalogError(experiment.folder / "schema.yaml", problem)
            claims[key] = f"{experiment.name}/schema.yaml"
            fallback = {} if _has(of_size, path) else settings.get(DEFAULT_SIZE, {})
            config = _merge(config, _nested(path, settings.get(size, fallback)))
    overrides = {k: _typed(v) if k in experiment_keys else v for k, v in overrides.items()}
    config = _merge(_merge(config, of_size), overrides)

    _validate(config, schema)
    for comparison in config["experiments"].values():
        left_out = comparison.pop("leave_out", ())
        comparison.setdefault("methods", [m for m in methods.available() if m not in left_out])
    return config


def _validate(config: Config, schema: Config) -> None:
    clusters = config["clusters"] if isinstance(config["clusters"], Mapping) else ()
    known = {"subjects": subjects.names(), "clusters": clusters, "methods": methods.nameable()}
    known["experiments"] = catalog.experiments()

    def choices(_: Any, sources: list[str], value: Any, __: Any) -> Iterator[ValidationError]:
        """Our keyword: a name, or each name of a list, must be in one of these collections."""
        names = [n for key in sources for n in (known[key] if key in known else resolve_name(key))]
        for name in value if isinstance(value, list) else [value]:
            if isinstance(name, str) and (problem := _unknown(name, names)):
                yield ValidationError(problem)

    validator = validators.extend(Draft202012Validator, {"choices": choices})(schema)
    if error := best_match(validator.iter_errors(config)):
        key = error.json_path.removeprefix("$").lstrip(".")
        raise ConfigError(key or "top level", _problem_of(error))


def _problem_of(error: ValidationError) -> str:
    """For an unknown key, jsonschema's own message lacks the known ones."""
    if error.validator != "additionalProperties" or not isinstance(error.schema, Mapping):
        return str(error.message)
    problems = (_unknown(key, error.schema.get("properties", {})) for key in error.instance)
    return next(filter(None, problems), str(error.message))


def _read(name: str) -> Config:
    return dict(yaml.safe_load((CONFIGS / name).read_text()))


def _add_to_schema(schema: Config, path: list[str], own: Config, owner: str | None) -> str | None:
    """Put an experiment's schema at its key, or say why it cannot go there."""
    key = ".".join(path)
    for parent in path[:-1]:
        if parent not in schema.get("properties", {}):
            return f"`key: {key}` lies under {parent}, which configs/schema.yaml does not have"
        schema = schema["properties"][parent]
    if path[-1] in schema.setdefault("properties", {}):
        return f"{owner or 'configs/schema.yaml'} has the key {key} too; set another with `key:`"
    schema["properties"][path[-1]] = own
    return None


def _has(config: Any, path: list[str]) -> bool:
    return not path or (path[0] in config and _has(config[path[0]], path[1:]))


def _nested(path: list[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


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


def _unknown(name: Any, known: Collection[str]) -> str | None:
    return None if name in known else f"{name!r} is not one of {', '.join(sorted(known))}"
