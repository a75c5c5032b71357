"""This is the entry point of the `streamterm` command and of `python -m streamterm`."""

import atexit
import gc
import os
from typing import NoReturn


def main() -> NoReturn:
    """Tune the garbage collector for a short process, then import and run the command line."""
    # Imports make many objects and no garbage. Searching them for it, on the way in and again on
    # the way out, would be a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # numpy's threads would spin while they wait, and the few matrices here are too small for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from streamterm import cli

    cli.main()


if __name__ == "__main__":
    main()
