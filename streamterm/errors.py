"""Failures that a user can act on. Each message is one line: the cause, then the mend."""


class StreamtermError(Exception):
    """Something failed, and trying again will not help until the user changes something."""


class Unavailable(StreamtermError):
    """A server is down, busy or full. Long-running commands wait this out."""
