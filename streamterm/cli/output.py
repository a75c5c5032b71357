"""Writes results, messages and logs to the terminal, where users' text must stay text."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import click

from streamterm.errors import StreamtermError

# Control characters, and those that break a line or reverse its direction.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def printable(text: str) -> str:
    """Return `text` on one line, with whatever a terminal would obey spelled out, as in JSON."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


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


def set_up_logs() -> None:
    """Send streamterm's logs to standard error, as text at a terminal and otherwise as JSON."""
    handler = _CurrentStderr()
    handler.setFormatter(_TextFormatter() if sys.stderr.isatty() else _JsonFormatter())
    # Only ours: libraries log each retry of an outage that we report once, and may quote URLs.
    logging.basicConfig(handlers=[logging.NullHandler()])
    logger = logging.getLogger("streamterm")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)


class _CurrentStderr(logging.Handler):
    """Writes to whatever `sys.stderr` is now, since a progress bar replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{printable(record.message)}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return printable(json.dumps(fields, ensure_ascii=False, default=str))
