"""The errors that rowsift raises on purpose."""


class UsageError(Exception):
    """A mistake in the call or its input. The message is one line that names it."""


class OutOfTime(BaseException):
    """The time that the user allowed has run out. Like Ctrl-C, it is never taken for a crash."""


class OracleDoesNotApply(UsageError):
    """The oracle names columns that an output lacks. It may fit another output of the job."""


class Unconfirmed(Exception):
    """What a search saw did not happen again on Spark."""


class Impatient(Exception):
    """Probes that were cut off as hung may only have been slow."""
