"""Tell a subject's inputs apart, and still count the subject once."""

from collections.abc import Iterable, Mapping

import pandas as pd

from harness.tables.statistics import Statistic, geomean

DIFFERENCE = "differs_by"
"""A column that is worked out: the settings that tell an input from its subject's others."""
_COMMA = ", "


def named_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """A subject's first input keeps its name, since that one is set beside the paper's figures."""
    subject, label = rows["subject"], rows["input"]
    differences = {
        name: _differences(own.dropna().unique()) for name, own in label.groupby(subject)
    }
    is_further = label.notna() & (label != label.groupby(subject).transform("first"))
    return rows.assign(
        subject=subject.mask(is_further, subject + _COMMA + label),
        **{DIFFERENCE: [differences[s].get(own) for s, own in zip(subject, label, strict=True)]},
    )


def subject_of(name: str) -> str:
    return name.partition(_COMMA)[0]


def subject_count(names: Iterable[str]) -> int:
    return len(set(map(subject_of, names)))


def mean_by_subject(by_input: Mapping[str, Statistic]) -> Statistic:
    """The geometric mean in which each subject weighs the same, however many inputs it has."""
    groups: dict[str, list[Statistic]] = {}
    for name, value in by_input.items():
        groups.setdefault(subject_of(name), []).append(value)
    means = [geomean(own) if len(own) > 1 else own[0] for own in groups.values()]
    # A subject that lacks an input is left out, so that the mean says that it lacks something.
    return geomean([Statistic() if mean.coverage else mean for mean in means])


def _differences(labels: Iterable[str]) -> dict[str, str | None]:
    settings = {label: {part.split()[0]: part for part in label.split(_COMMA)} for label in labels}
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    varied = [key for key in keys if len({own.get(key) for own in settings.values()}) > 1]
    return {
        label: _COMMA.join(own.get(key, f"default {key}") for key in varied) or None
        for label, own in settings.items()
    }
