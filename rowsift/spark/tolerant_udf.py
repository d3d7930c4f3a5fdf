"""Wrap a Python UDF so that it tells on which rows it raises. This file runs on the workers."""

import base64
import pickle
from collections.abc import Callable
from typing import Any

from pyspark.sql.types import BooleanType

_ROW_BY_ROW = {100, 101}
_ON_PANDAS_SERIES = 200


def tolerant(pickled: str, eval_type: int, as_test: bool) -> tuple[Any, Any]:
    """Null in place of an error, or with `as_test`, whether there was one."""
    function, return_type = pickle.loads(base64.b64decode(pickled))

    def on_row(*args: Any, **kwargs: Any) -> Any:
        try:
            result = function(*args, **kwargs)
        except Exception:
            return as_test or None
        return False if as_test else result

    def on_series(*columns: Any) -> Any:
        import pandas

        size = len(columns[0])
        try:
            result = function(*(column.reset_index(drop=True) for column in columns))
        except Exception:
            if size == 1:
                return pandas.Series([as_test or None], dtype=object)
            halves = slice(size // 2), slice(size // 2, size)
            return pandas.concat([on_series(*(c.iloc[half] for c in columns)) for half in halves])
        return pandas.Series([False] * size, dtype=object) if as_test else result

    wrapper: Callable[..., Any] = function
    if eval_type in _ROW_BY_ROW or eval_type == _ON_PANDAS_SERIES:
        wrapper = on_row if eval_type in _ROW_BY_ROW else on_series
    return wrapper, BooleanType() if as_test else return_type
