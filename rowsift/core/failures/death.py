"""Crashes that no handler can catch, so that users' code must not meet them in our process."""

from rowsift.core.failures.crash import ObservedCrash


class ObservedDeath(ObservedCrash):
    """A task ends, or never ends, without raising an error. It leaves no lineage behind."""


class ObservedHang(ObservedDeath):
    """A call has not returned in time. Until few records explain that, the job may just be slow."""
