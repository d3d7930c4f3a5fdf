"""PySpark's own logs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def query_errors_unlogged() -> Iterator[None]:
    """Silence PySpark's log of failed queries, since probes are meant to fail often."""
    try:
        from pyspark.logger import PySparkLogger
    except ImportError:  # PySpark 3.5 has no such log.
        get = logging.getLogger
    else:
        get = PySparkLogger.getLogger
    loggers = [get(f"{kind}QueryContextLogger") for kind in ("SQL", "DataFrame")]
    were_disabled = [logger.disabled for logger in loggers]
    for logger in loggers:
        logger.disabled = True
    try:
        yield
    finally:
        for logger, was_disabled in zip(loggers, were_disabled, strict=True):
            logger.disabled = was_disabled
