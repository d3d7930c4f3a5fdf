"""Reader options: those that we read ourselves, and how a message names one. Keys are lowercase."""

import codecs
import shlex
from collections.abc import Mapping

from rowsift.core.errors import UsageError

_FILE_CHOICE = ("modifiedafter", "modifiedbefore", "pathglobfilter", "recursivefilelookup")


def is_on(options: Mapping[str, str], name: str) -> bool:
    return options.get(name, "").lower() == "true"


def delimiter(options: Mapping[str, str]) -> str:
    return options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")


def names_encoding(options: Mapping[str, str]) -> bool:
    return "encoding" in options or "charset" in options


def encoding(options: Mapping[str, str]) -> str:
    name = options.get("encoding", options.get("charset", "utf-8"))
    return "utf-8-sig" if name.lower().replace("-", "") == "utf8" else name


def file_choice(options: Mapping[str, str]) -> dict[str, str]:
    """The options that decide which files are read."""
    return {key: value for key, value in options.items() if key in _FILE_CHOICE}


def check_options(name: str, options: Mapping[str, str]) -> None:
    """Spark checks the rest."""
    if not (count := options.get("skiprows", "0")).isdecimal():
        raise UsageError(f"{name}.skipRows must be a number of lines, not {count!r}")
    try:
        codecs.lookup(encoding(options))
    except LookupError:
        raise UsageError(f"{name}.encoding names no known encoding: {encoding(options)}") from None


def spelled(options: Mapping[str, object], prefix: str = "") -> str:
    """As they would be typed in a shell."""
    values = {key: shlex.quote(str(value).replace("\t", "\\t")) for key, value in options.items()}
    return " ".join(f"{prefix}{key}={value}" for key, value in values.items())


def advice(name: str, **options: object) -> str:
    return "pass " + spelled(options, f"--option {name}.")
