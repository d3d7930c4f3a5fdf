"""When two keys are a near miss: they differ only in case, outer spaces or leading zeros."""

from collections.abc import Hashable

TRIMMED = "trim(BOTH ' \t\r\n\u00a0\ufeff' FROM {})"


def tidied(text: str) -> str:
    """SQL for a text without its case, the spaces around it, and leading zeros."""
    return f"trim(LEADING '0' FROM lower({TRIMMED.format(text)}))"


def style_of(text: str) -> Hashable:
    """What `tidied` takes away. The keys of one column mostly agree in it."""
    bare = text.replace("\ufeff", " ").strip()
    width = len(bare) if bare.isdigit() else None
    return bare == text, bare.islower(), bare.isupper(), bare.istitle(), bare[:1] == "0", width
