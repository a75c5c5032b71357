"""This is the entry point of the `streamterm` command and of `python -m streamterm`."""

import atexit
import gc
from typing import NoReturn


def main() -> NoReturn:
    """Tune the garbage collector for a short process, then import and run the command line."""
    # Imports make many objects and no garbage. Searching them for it, on the way in and again on
    # the way out, would be a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from streamterm import cli

    cli.main()


if __name__ == "__main__":
    main()
