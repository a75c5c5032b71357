"""Writes to the terminal, where users' text must stay text."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from streamterm.errors import StreamtermError

# Control characters, and those that break a line or reverse its direction.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return `text` on one line, with whatever a terminal would obey spelled out, as in JSON."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write(results: str | bytes, *, end_line: bool = True) -> None:
    """Print results on standard output, and flush it."""
    with writing():
        click.echo(results, nl=end_line)


@contextmanager
def writing() -> Iterator[None]:
    """Turn a failure to write into a message, or end quietly if the reader has left."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise StreamtermError(
            f"The output's encoding, {error.encoding}, cannot hold this text. "
            "Set PYTHONUTF8=1, or use --format json."
        ) from None
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(0) from None
        raise StreamtermError(f"Cannot write the output: {error.strerror}.") from None


def print_json(line: str) -> None:
    """Print one compact JSON object, as UTF-8 whatever the locale."""
    write(printable(line).encode())


def tell(message: str) -> None:
    """Say something to the user, apart from the results."""
    with suppress(BrokenPipeError):
        print(printable(message), file=sys.stderr, flush=True)


def plural(number: int, noun: str) -> str:
    """Spell a number with its noun, such as `1 document` or `1,200 documents`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
