"""When two keys are a near miss: they differ only in case, outer spaces or leading zeros."""

from collections.abc import Hashable, Iterable

TRIMMED = "trim(BOTH ' \t\r\n\u00a0\ufeff' FROM {})"


def tidied(text: str) -> str:
    """SQL for a text without its case, the spaces around it, and leading zeros."""
    return f"trim(LEADING '0' FROM lower({TRIMMED.format(text)}))"


class Convention:
    """How the keys of one column are written, in what `tidied` takes away."""

    def __init__(self, keys: Iterable[str]) -> None:
        keys = list(keys)
        self._styles = set(map(_style, keys))
        widths = {len(key) if key.isdigit() else None for key in keys}
        self._digits = widths.pop() if len(widths) == 1 else None

    def fits(self, key: str) -> bool:
        """Codes of one width, such as postcodes, may begin with a zero, however few do."""
        if self._digits and key.isdigit():
            return len(key) == self._digits
        return _style(key) in self._styles


def _style(key: str) -> Hashable:
    bare = key.replace("\ufeff", " ").strip()
    width = len(bare) if bare.isdigit() else None
    return bare == key, bare.islower(), bare.isupper(), bare.istitle(), bare[:1] == "0", width
