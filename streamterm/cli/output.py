"""Writing to the terminal, where users' text must stay text."""

import os
import re
import sys
from contextlib import suppress

import click

# Control characters, and those that break a line or reverse its direction.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would obey spelled out, as in JSON."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write(results: str | bytes, *, end_line: bool = True) -> None:
    """Print and flush. If the reader has left, as `head` does, the command ends quietly."""
    try:
        click.echo(results, nl=end_line)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        raise click.exceptions.Exit(0) from None


def print_json(line: str) -> None:
    """Print one compact JSON object, as UTF-8 whatever the locale."""
    write(printable(line).encode())


def tell(message: str) -> None:
    """Say something to the user, apart from the results."""
    with suppress(BrokenPipeError):
        print(printable(message), file=sys.stderr, flush=True)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
