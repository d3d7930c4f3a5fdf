"""The question why a row is missing."""

from rowsift.core.errors import UsageError


class Expectation(str):
    """In the place of `faulty`: SQL that should be true of some output, and is of none."""


def expectation(
    expect: object, faulty: object, key: object, method: str, goes_on: bool
) -> Expectation:
    """Raises if it does not fit the other arguments of `rowsift.debug`."""
    if not isinstance(expect, str) or not expect.strip():
        raise UsageError("expect is a condition in SQL, such as 'id = 17', or 'true' for any row")
    if faulty is not None:
        raise UsageError("give either faulty or expect")
    if key is not None or goes_on or method != "rowsift":
        raise UsageError("expect names every step at once, so it takes no key, method or --all")
    return Expectation(expect)
