"""These are failures that a user can act on. A message is one line: the cause, then the mend."""


class StreamtermError(Exception):
    """Something failed, and trying again will not help until the user changes something."""


class Unavailable(StreamtermError):
    """A server is down, busy or full. Long-running commands wait this out."""


class NoStore(StreamtermError):
    """Nothing has made the store or its namespace yet, or its name is mistyped."""


class Damaged(StreamtermError):
    """Something in the store fails its checksum."""

    def __init__(self, message: str = "The store holds damaged data. Restore it.") -> None:
        super().__init__(message)


class BadQuery(StreamtermError, ValueError):
    """A query cannot be read. The message points at the place."""
