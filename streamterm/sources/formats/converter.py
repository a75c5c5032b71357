"""This program takes the text out of a PDF or a Word file, in a process of its own.

A small file of either kind can unpack without bound, and PDFium is native code that is not
thread-safe. So this runs apart, under a cap on memory. It imports nothing of streamterm, in order
to start quickly. It reads the file from standard input, and prints one JSON object.
"""

import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path

RAISED = "\ufdd0", "\ufdd1"
"""Raised text, such as the number of a footnote, comes between these two characters."""

# Each word stands for a cause that `office.py` explains.
_REFUSALS = {
    PermissionError: "encrypted",
    OverflowError: "long",
    RecursionError: "deep",
    MemoryError: "memory",
    ImportError: "library",
}


def main(reader: str, memory: int, longest: int) -> None:
    """Call `read` in a module beside this one, within `memory` bytes and `longest` characters."""
    with suppress(ImportError, ValueError, OSError):  # not on Windows, or under a lower cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        read = runpy.run_path(str(Path(__file__).with_name(f"{reader}.py")))["read"]
        answer = json.dumps({"content": read(sys.stdin.buffer, longest, RAISED)})
    except Exception as error:  # the libraries let through whatever their parsers raise
        causes = (word for kind, word in _REFUSALS.items() if isinstance(error, kind))
        answer = json.dumps({"refusal": next(causes, "damaged")})
    print(answer)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
