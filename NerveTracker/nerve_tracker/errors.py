"""Errors that a user can cause. Each message says what to do about it."""


class NerveTrackerError(Exception):
    """The base of every error that a user can cause."""


class InputError(NerveTrackerError):
    """A scan, click, setting or file cannot be used as it is."""


class SeriesLeftOut(UserWarning):
    """A series of a study could not be aligned with the first, and is not used."""


class NoNerveError(NerveTrackerError):
    """The input is well formed, but the scan shows no nerve through the clicks."""
