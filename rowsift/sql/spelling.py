"""When two keys are a near miss: they differ only in case, outer spaces or leading zeros."""

TRIMMED = "trim(BOTH ' \t\r\n\u00a0\ufeff' FROM {})"


def tidied(text: str) -> str:
    """SQL for a text without its case, the spaces around it, and leading zeros."""
    return f"trim(LEADING '0' FROM lower({TRIMMED.format(text)}))"
