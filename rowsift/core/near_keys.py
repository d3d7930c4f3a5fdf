"""A row whose misspelt key leaves others without their join partner."""

from typing import NamedTuple

from rowsift.core.subset import Subset


class NearKey(NamedTuple):
    address: int
    """The row that no other joins."""
    rows: int
    """How many rows of its input spell the key so."""
    key: str
    """Its key, as text for people to read: `shop = 's05'`."""
    stranded: Subset
    """The rows that would join it, if it spelt the key as they do."""
    their_key: str
